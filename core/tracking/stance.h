#pragma once

#include "pose/detection.h"

// What it takes to notice that a network has exchanged left and right.
namespace posescope {

/// A network can exchange the sides of each part by itself.
enum BodyPart : size_t { trunk_part, legs_part, head_part };
constexpr std::array body_parts{trunk_part, legs_part, head_part};

/// A stance is the offsets from a part's right joints to its left ones, in body sizes. A flip negates it.
using Stance = cv::Vec6f;

constexpr float narrowest_stance = 0.05F;     // Smaller offsets are noise.
constexpr double unseen_turn_seconds = 0.25;  // In a longer gap, someone can turn around.
constexpr float stance_seconds = 0.1F;  // The stance of late is an average over this, which is short beside a stride.

/// An average lags behind a steady turn or stride, but their agreement falls only to -1/8, and a little more between
/// frames. Unlike the last frame alone, it survives the collapsed pose that often comes before a flip.
constexpr float flipped_agreement = -0.2F;

Stance stance_of(const Detection& person, BodyPart part);

/// The hands go with the trunk. The network's own joints stay in `unsmoothed`.
void exchange_sides_of(Detection& person, BodyPart part);

}  // namespace posescope
