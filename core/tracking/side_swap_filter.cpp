#include "tracking/side_swap_filter.h"

#include <algorithm>

#include "base/text.h"
#include "pose/pose_nms.h"

namespace posescope {
namespace {

constexpr double longest_gap = 0.25;  // In a gap of more seconds than this, someone can turn unseen.
constexpr float narrowest = 0.05F;    // Smaller offsets are noise.
constexpr float most_credit = 2;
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

bool SideSwapFilter::Part::judge(Stance stance, float seconds, bool with_body) {
  const auto share = [&](float memory) { return 1 - std::exp(-seconds / memory); };
  const float scale = std::max(widest, narrowest * narrowest), agreement = stance.dot(recent) / scale;
  const Stance expected = last + speed * seconds, surprise = stance - expected;
  const bool jumps = surprise.dot(surprise) > scale / 4, shaken = jumped, sudden = jumps || shaken;
  jumped = jumps;

  // An average lags behind a steady turn or stride, but their agreement falls only to -1/8, and a little more between
  // frames. Unlike the last frame alone, it survives the collapsed pose that often comes before a flip.
  const bool flipped = exchanged || with_body ? agreement < 0 : sudden && agreement < -0.2F - seconds;
  exchanged = flipped && credit > 0;
  if (flipped && !exchanged) recent = last = stance;  // The network has insisted for longer than it had agreed.
  credit = std::min(credit + (exchanged ? -seconds : seconds), most_credit);

  // Legs that are passing each other flip too, but only their speed tells, and only for one frame.
  glitched = strides && !glitched && !flipped && !shaken && seconds < 0.05F &&
             cv::norm(stance + expected) < 0.4 * cv::norm(surprise);
  if (exchanged || glitched) stance = -stance;
  if (strides && !sudden && stance.dot(last) < 0) credit = std::min(credit, 0.1F);  // The last stride is no guide.
  recent += (stance - recent) * share(sudden && !strides ? 0.2F : 0.1F);            // A jump may be a bad frame.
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
      const bool with_body = part != trunk && body.parts[trunk].exchanged;
      if (first)
        body.parts[part] = {.strides = part == legs, .recent = stance, .last = stance, .widest = stance.dot(stance)};
      else if (body.parts[part].judge(stance, seconds, with_body))
        exchange(person, part);
    }
  }
}

}  // namespace posescope
