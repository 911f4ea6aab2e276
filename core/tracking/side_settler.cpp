#include "tracking/side_settler.h"

#include <utility>

namespace posescope {
namespace {

// Costs are in seconds of overruling the network.
constexpr double change_cost = 0.02;    // Noise alone changes nothing.
constexpr float least_seconds = 1e-4F;  // Frames that are closer together show one moment.
constexpr double flip_cost = 1;         // So a flip and its return are undone if they are under 2 s apart.
constexpr double kink_cost = 0.5;  // This is for a change of the legs' step that is as large as their widest stance.
constexpr double jump = 0.5;       // A change of step by this share of the widest stance is sudden, as no real turn is.
constexpr float smooth_seconds = 0.06F;  // Between frames that are further apart, real legs change their step too.
constexpr double crossing_cost = 250;    // With shoulders a fifth of the body wide, crossing is 20 times as dear.

/// Feet that come together and part again would move more smoothly if they passed each other. But whoever shows the
/// whole width of their shoulders seldom crosses their legs, so an exchange that crosses them costs more.
double reluctance_to_exchange(Stance legs, Stance trunk) {
  const Point shoulders(trunk[0], trunk[1]), knees(legs[0], legs[1]), ankles(legs[2], legs[3]);
  const double uncrossed = (knees + ankles).dot(shoulders) / std::max<double>(cv::norm(legs), narrowest_stance);
  return 1 + crossing_cost * std::pow(std::max(uncrossed, 0.0), 2);
}

}  // namespace

SideSettler::Reading SideSettler::Reading::continued_by(Stance stance, float seconds, bool strides) const {
  const auto share = [&](float memory) { return 1 - std::exp(-seconds / memory); };
  const float scale = std::max({widest, stance.dot(stance), narrowest_stance * narrowest_stance});
  Reading next = *this;
  const double kink = cv::norm(stance - last - speed * seconds) / std::sqrt(scale);
  next.jumped = kink > jump;
  const bool flips = (next.jumped || jumped) && stance.dot(recent) / scale < flipped_agreement - seconds;
  if (flips) next.cost += flip_cost;
  next.recent = flips ? stance : recent + (stance - recent) * share(stance_seconds);
  // Legs that flip while they pass each other have a narrow stance, so only their speed tells.
  if (strides) {
    const double price = kink_cost * kink / (1 + std::pow(seconds / smooth_seconds, 4));
    next.cost += price;
    next.owed = std::max(0.0, price - owed);
  }
  next.speed = (stance - last) / seconds;
  next.widest = std::max(widest * (1 - share(1)), std::abs(stance.dot(last)));
  next.last = stance;
  return next;
}

void SideSettler::Part::see(Stance stance, float seconds, bool strides, double reluctance) {
  const bool starts_anew = !(seconds > least_seconds && seconds < unseen_turn_seconds);
  const std::array<Reading, 2> before = readings;
  for (const bool exchange : {false, true}) {
    const Stance read = exchange ? -stance : stance;
    std::array<Reading, 2> ways;
    for (const bool was_exchanged : {false, true}) {
      const Reading& from = before[was_exchanged];
      Reading& way = ways[was_exchanged];
      way = starts_anew ? Reading{from.cost, 0, read, read, {}, read.dot(read)}
                        : from.continued_by(read, seconds, strides);
      if (exchange != was_exchanged && !starts_anew) way.cost += change_cost;
    }
    const bool from_exchanged = ways[1].cost + ways[1].owed < ways[0].cost + ways[0].owed;
    readings[exchange] = ways[from_exchanged];
    came_exchanged[exchange].push_back(from_exchanged);
  }
  readings[1].cost += starts_anew ? change_cost : reluctance * seconds;
}

void SideSettler::Part::settle() {
  exchanged.resize(came_exchanged[0].size());
  bool exchange = readings[1].cost + change_cost < readings[0].cost;
  for (size_t frame = exchanged.size(); frame-- > 0;) {
    exchanged[frame] = exchange;
    exchange = came_exchanged[exchange][frame];
  }
}

void SideSettler::see(const std::vector<Detection>& people, double time) {
  for (const Detection& person : people) {
    Body& body = bodies_[person.id.value()];
    const auto seconds = static_cast<float>(time - std::exchange(body.seen, time));
    if (!trunks_settled_) {
      body.parts[trunk_part].see(stance_of(person, trunk_part), seconds, false);
      continue;
    }
    const float sign = body.parts[trunk_part].exchanged.at(body.frame++) ? -1 : 1;
    const auto stance = [&](BodyPart part) { return stance_of(person, part) * sign; };
    const double reluctance = reluctance_to_exchange(stance(legs_part), stance(trunk_part));
    body.parts[legs_part].see(stance(legs_part), seconds, true, reluctance);
    body.parts[head_part].see(stance(head_part), seconds, false);
  }
}

void SideSettler::end_pass() {
  for (auto& [id, body] : bodies_) {
    for (Part& part : body.parts) part.settle();
    body.seen = -INFINITY;
    body.frame = 0;
  }
  trunks_settled_ = true;
}

void SideSettler::apply(std::vector<Detection>& people) {
  for (Detection& person : people) {
    Body& body = bodies_.at(person.id.value());
    for (const BodyPart part : body_parts) {
      const bool with_trunk = part != trunk_part && body.parts[trunk_part].exchanged.at(body.frame);
      if (body.parts[part].exchanged.at(body.frame) != with_trunk) exchange_sides_of(person, part);
    }
    ++body.frame;
  }
}

}  // namespace posescope
