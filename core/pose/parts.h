#pragma once

#include <array>
#include <opencv2/core/types.hpp>
#include <string>
#include <vector>

// The parts are what can be known of a person besides their joints.
namespace posescope {

/// Says which parts are wanted, or were looked for.
struct Parts {
  bool world = false, hands = false, face = false, mask = false;

  /// Parses the parts' names. An unknown one fails with the valid names.
  static Parts named(const std::vector<std::string>& names);
  std::vector<std::string> names() const;

  /// Returns those of the parts that only the body's own network can give.
  Parts of_the_body() const { return {.world = world, .mask = mask}; }
  Parts without(const Parts& other) const;
  Parts within(const Parts& other) const { return without(without(other)); }
  bool operator==(const Parts&) const = default;
};

constexpr std::array<std::pair<const char*, bool Parts::*>, 4> all_parts{
    {{"world", &Parts::world}, {"hands", &Parts::hands}, {"face", &Parts::face}, {"mask", &Parts::mask}}};

/// Points have x to the right, y down, and z away from the camera.
using Points = std::vector<cv::Point3f>;

/// An outline is closed rings. What lies within an odd number of them is inside.
using Outline = std::vector<std::vector<cv::Point2f>>;

/// A hand has the wrist, and then four points along each finger, from the thumb to the little one.
constexpr size_t hand_points = 21;

/// A face has the points of MediaPipe's mesh.
constexpr size_t face_points = 468;

inline cv::Point2f flat(const cv::Point3f& point) { return {point.x, point.y}; }

}  // namespace posescope
