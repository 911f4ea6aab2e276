#include "tracking/side_swap_filter.h"

#include <algorithm>

#include "base/text.h"
#include "pose/pose_nms.h"

namespace posescope {
namespace {

constexpr double longest_gap = 0.25;     // In a gap of more seconds than this, someone can turn unseen.
constexpr float narrowest = 0.05F;       // Smaller offsets are noise.
constexpr float longest_overruling = 2;  // A network that insists for longer is right: the person has turned.
// An average lags behind a steady turn or stride, but their agreement falls only to -1/8, and a little more between
// frames. Unlike the last frame alone, it survives the collapsed pose that often comes before a flip.
constexpr float flipped_agreement = -0.2F;
constexpr float averaging_seconds = 0.1F;  // The average is short beside a stride, and twice as long over a jump.
constexpr float glitch_seconds = 0.05F;    // Under 20 frames a second, legs can really pass between two frames.
constexpr double glitch_fit = 0.4;         // The flipped stance must be this much nearer to the expected one.
constexpr size_t trunk = 0, legs = 1, head = 2;
const std::array<std::vector<Pair>, 3> telling_joints{
    {{Pair::shoulders, Pair::elbows, Pair::hips}, {Pair::knees, Pair::ankles}, {Pair::eyes, Pair::ears}}};

size_t part_of(const std::string& joint) {
  for (const std::string& word : split(joint, '_')) {
    if (word == "knee" || word == "ankle" || word == "heel" || word == "foot" || word == "toe") return legs;
    if (word == "eye" || word == "ear" || word == "mouth") return head;
  }
  return trunk;
}

cv::Vec6f stance_of(const Detection& person, size_t part) {
  std::array<Point, 3> offsets;
  std::ranges::transform(telling_joints[part], offsets.begin(), [&](Pair pair) {
    const Keypoint *left = person.joint(joint_of(pair, Side::left)), *right = person.joint(joint_of(pair, Side::right));
    if (left == nullptr || right == nullptr || std::max(left->score, right->score) < default_confidence) return Point();
    const Point offset = (left->at - right->at) / size_of(person);
    return std::isfinite(offset.x + offset.y) ? offset : Point();
  });
  return {offsets[0].x, offsets[0].y, offsets[1].x, offsets[1].y, offsets[2].x, offsets[2].y};
}

void exchange(Detection& person, size_t part) {
  if (person.unsmoothed.empty()) person.unsmoothed = person.keypoints;
  exchange_sides(person, [&](int joint) { return part_of(person.skeleton->joints[joint]) == part; });
}

}  // namespace

bool SideSwapFilter::Part::needs_exchange(Stance stance, float seconds, bool trunk_exchanged) {
  const auto share = [&](float memory) { return 1 - std::exp(-seconds / memory); };
  const float scale = std::max(widest, narrowest * narrowest), agreement = stance.dot(recent) / scale;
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
  if (new_stride) overruling_seconds = std::min(overruling_seconds, averaging_seconds);
  recent += (stance - recent) * share(sudden && !strides ? 2 * averaging_seconds : averaging_seconds);
  speed = (stance - last) / seconds;
  widest = std::max(widest * (1 - share(1)), std::abs(stance.dot(last)));
  last = stance;
  return exchanged || glitched;
}

void SideSwapFilter::apply(std::vector<Detection>& people, double time) {
  std::erase_if(bodies_, [&](const auto& entry) {
    return !(time > entry.second.seen && time - entry.second.seen < longest_gap);
  });
  for (Detection& person : people) {
    const auto [entry, first] = bodies_.try_emplace(person.id.value());
    Body& body = entry->second;
    const auto seconds = static_cast<float>(time - std::exchange(body.seen, time));
    for (const size_t part : {trunk, legs, head}) {
      const Stance stance = stance_of(person, part);
      const bool trunk_exchanged = part != trunk && body.parts[trunk].exchanged;
      if (first)
        body.parts[part] = {.strides = part == legs, .recent = stance, .last = stance, .widest = stance.dot(stance)};
      else if (body.parts[part].needs_exchange(stance, seconds, trunk_exchanged))
        exchange(person, part);
    }
  }
}

}  // namespace posescope
