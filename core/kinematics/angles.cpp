#include "kinematics/angles.h"

#include "kinematics/bends.h"

namespace posescope {
namespace {

/// Gives each bend the sign and the turns that the person's track has settled, if any.
Bends as_settled(Bends bends, const std::optional<Angles>& settled) {
  for (size_t angle = 0; settled && angle < angle_count; ++angle) {
    const float known = angle_or_bend(angle, (*settled)[angle]);
    if (std::isnan(known)) continue;
    float& degrees = bends[angle].degrees;
    const float as_guessed = unwrapped(degrees, known), reversed = unwrapped(-degrees, known);
    degrees = std::abs(reversed - known) < std::abs(as_guessed - known) ? reversed : as_guessed;
  }
  return bends;
}

}  // namespace

Limbs limbs_of(size_t angle) {
  constexpr std::array<Limbs, trunk_lean / 2> limbs{{{Pair::elbows, Pair::shoulders, Pair::wrists},
                                                     {Pair::shoulders, Pair::hips, Pair::elbows},
                                                     {Pair::hips, Pair::shoulders, Pair::knees},
                                                     {Pair::knees, Pair::hips, Pair::ankles},
                                                     {Pair::ankles, Pair::knees, Pair::big_toes}}};
  return limbs.at(angle / 2);
}

Joint vertex_of(size_t angle) { return joint_of(limbs_of(angle).joint, side_of(angle)); }

std::optional<Corner> corner_of(const Pose& person, size_t angle, float confidence) {
  const Limbs pairs = limbs_of(angle);
  const auto place = [&](Pair pair) { return person.seen(joint_of(pair, side_of(angle)), confidence); };
  std::optional<Point> joint = place(pairs.joint), from = place(pairs.from), to = place(pairs.to);
  if (!from && pair_of(angle) == shoulders) from = likely_hip(person, side_of(angle));
  if (!joint || !from || !to) return std::nullopt;
  return Corner{*joint, *from, *to};
}

AngleKind angle_kind(const Pose& person) {
  return person.measures.in_space && !person.measures.keeps_to_picture ? AngleKind::space : AngleKind::picture;
}

Bends bends_of(const Pose& person, AngleKind kind, float confidence) {
  const Bends in_picture = bends_in_picture(person, confidence);
  if (kind == AngleKind::picture) return in_picture;
  return bends_in_space(body_of(person).value(), as_settled(in_picture, person.measures.in_picture));
}

Angles angles_of(const Pose& person, float confidence) {
  const AngleKind kind = angle_kind(person);
  const Bends bends = as_settled(bends_of(person, kind, confidence), settled_angles(person.measures, kind));
  Angles all{};
  for (size_t angle = 0; angle < angle_count; ++angle)
    all[angle] = to_tenths(angle_or_bend(angle, bends[angle].degrees));
  return all;
}

float as_flexion(size_t angle, float degrees) {
  const size_t pair = pair_of(angle);
  return pair == elbows || pair == hips || pair == knees ? 180 - degrees : degrees;
}

std::string angle_name(size_t angle) { return angle == trunk_lean ? "trunk_lean" : name_of(vertex_of(angle)); }

}  // namespace posescope
