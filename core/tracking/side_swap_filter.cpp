#include "tracking/side_swap_filter.h"

#include <algorithm>
#include <utility>

namespace posescope {
namespace {

constexpr float longest_overruling = 2;  // A network that insists for longer is right: the person has turned.
constexpr float glitch_seconds = 0.05F;  // Under 20 frames a second, legs can really pass between two frames.
constexpr double glitch_fit = 0.4;       // The flipped stance must be this much nearer to the expected one.

}  // namespace

bool SideSwapFilter::Part::needs_exchange(Stance stance, float seconds, bool trunk_exchanged) {
  const auto share = [&](float memory) { return 1 - std::exp(-seconds / memory); };
  const float scale = std::max(widest, narrowest_stance * narrowest_stance), agreement = stance.dot(recent) / scale;
  const Stance expected = last + speed * seconds, error = stance - expected;
  const bool jumped_before = jumped;
  jumped = error.dot(error) > scale / 4;
  const bool sudden = jumped || jumped_before;

  bool flipped = sudden && agreement < flipped_agreement - seconds;
  if (exchanged || trunk_exchanged) flipped = agreement < 0;
  exchanged = flipped && overruling_seconds > 0;
  if (flipped && !exchanged) recent = last = stance;  // The network has insisted for longer than it had agreed.
  overruling_seconds = std::min(overruling_seconds + (exchanged ? -seconds : seconds), longest_overruling);

  // Legs that are passing each other flip too, but only their speed tells, and only for one frame.
  const bool may_glitch = strides && !glitched && !flipped && !jumped_before && seconds < glitch_seconds;
  glitched = may_glitch && cv::norm(stance + expected) < glitch_fit * cv::norm(error);
  if (exchanged || glitched) stance = -stance;
  const bool new_stride = strides && !sudden && stance.dot(last) < 0;
  if (new_stride) overruling_seconds = std::min(overruling_seconds, stance_seconds);
  recent += (stance - recent) * share(sudden && !strides ? 2 * stance_seconds : stance_seconds);
  speed = (stance - last) / seconds;
  widest = std::max(widest * (1 - share(1)), std::abs(stance.dot(last)));
  last = stance;
  return exchanged || glitched;
}

void SideSwapFilter::apply(std::vector<Detection>& people, double time) {
  std::erase_if(bodies_, [&](const auto& entry) {
    return !(time > entry.second.seen && time - entry.second.seen < unseen_turn_seconds);
  });
  for (Detection& person : people) {
    const auto [entry, first] = bodies_.try_emplace(person.id.value());
    Body& body = entry->second;
    const auto seconds = static_cast<float>(time - std::exchange(body.seen, time));
    for (const BodyPart part : body_parts) {
      const Stance stance = stance_of(person, part);
      const bool trunk_exchanged = part != trunk_part && body.parts[trunk_part].exchanged;
      if (first)
        body.parts[part] = {
            .strides = part == legs_part, .recent = stance, .last = stance, .widest = stance.dot(stance)};
      else if (body.parts[part].needs_exchange(stance, seconds, trunk_exchanged))
        exchange_sides_of(person, part);
    }
  }
}

}  // namespace posescope
