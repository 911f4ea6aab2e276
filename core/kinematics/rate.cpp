#include "kinematics/rate.h"

namespace posescope {
namespace {

/// Tells whether the legs swing in turn under someone who is on their feet. On a bicycle, the hips never straighten.
bool is_gait(std::span<const Sample> samples) {
  constexpr float least_stride = 20, upright = 155;  // Both are degrees of the hips.
  std::vector<float> splits, straighter;
  for (const Sample& sample : samples) {
    const float left = sample.degrees[hips], right = sample.degrees[hips + 1];
    if (std::isnan(left + right)) continue;
    splits.push_back(left - right);
    straighter.push_back(std::max(left, right));
  }
  const float each_leads_by = std::min(quantile(splits, 0.85), -quantile(splits, 0.15));
  return 2 * each_leads_by > least_stride && quantile(straighter, 0.75) > upright;
}

}  // namespace

std::optional<Rate> rate_of(std::span<const Sample> samples, const Repetitions& repetitions) {
  // Each period runs from one effort to the next. An unfinished repetition's effort may lie outside the clip.
  const std::vector<Repetition>& all = repetitions.all;
  std::vector<float> periods;
  for (size_t i = 1; i < all.size(); ++i) {
    if (all[i - 1].finished && all[i].finished)
      periods.push_back(static_cast<float>(all[i].effort.time - all[i - 1].effort.time));
  }
  if (periods.empty()) return std::nullopt;
  const float usual = quantile(periods, 0.4);
  std::erase_if(periods, [&](float period) { return period > 1.6F * usual; });
  const bool of_steps = is_gait(samples_within(samples, {all.front().start.time, just_after(all.back().end.time)}));
  return Rate{(of_steps ? 120 : 60) / cv::mean(periods)[0], of_steps};
}

}  // namespace posescope
