#include "report/report.h"

namespace posescope::app {
namespace {

std::optional<double> ratio_of(const MeasuredLane& lane, const MeasuredLane& other) {
  if (!has_real_speed(lane.timing.info) || !has_real_speed(other.timing.info)) return std::nullopt;
  return speed_ratio(other.timing.frame_ms, lane.timing.frame_ms);
}

std::string library_call(const LaneSpec& lane) {
  std::string call =
      fmt::format("tracker = posescope.Tracker(model={}, backend={}", to_text(lane.model.text), to_text(lane.backend));
  if (!lane.detector.empty()) call += ", detector=" + to_text(lane.detector.text);
  return call + ")";
}

class Chooser {
 public:
  explicit Chooser(const Report& report) : report_(report) {
    for (const MeasuredLane& lane : report.lanes) {
      if (objection_to(lane).empty()) fit_.push_back(&lane);
    }
    const auto ap = [](const MeasuredLane* lane) { return lane->scores ? lane->scores->accuracy.ap : 0; };
    if (!fit_.empty()) yardstick_ = std::ranges::max(fit_, {}, ap);
  }

  Choice choose() const {
    Choice choice{yardstick_};
    for (const MeasuredLane* lane : fit_) {
      if (is_as_good(*lane) && ratio_of(*lane, *choice.lane) > 1) choice.lane = lane;
    }
    const bool saw_anybody =
        std::ranges::any_of(report_.clip.lanes, [](const ClipLane& lane) { return lane.people_a_frame > 0; });
    if (!saw_anybody && !report_.labels) return {nullptr, "No lane can be recommended, since none saw anybody."};
    for (const MeasuredLane& lane : report_.lanes) {
      const bool is_in_the_reason = &lane == choice.lane || &lane == yardstick_;
      if (!is_in_the_reason) choice.others.push_back(fmt::format("{} {}.", lane.name, why_not(lane, choice.lane)));
    }
    if (choice.lane == nullptr) return {nullptr, "No lane can be recommended.", choice.others};
    choice.reason = fmt::format("Choose {}. {}.", choice.lane->name, why(*choice.lane));
    if (choice.lane->timing.info.emulated_bytes > 0) choice.reason += " Its time here is emulated.";
    choice.code = library_call(choice.lane->spec);
    return choice;
  }

 private:
  size_t place_of(const MeasuredLane& lane) const { return &lane - report_.lanes.data(); }

  bool is_as_good(const MeasuredLane& lane) const {
    if (&lane == yardstick_) return true;
    if (lane.scores)
      return interval_of_change(yardstick_->scores.value().resampled_aps, lane.scores->resampled_aps).high >= 0;
    // The distances are from the first lane, and say nothing if that is unfit.
    return place_of(*yardstick_) == 0 && report_.clip.is_within_the_noise(place_of(lane));
  }

  std::string why(const MeasuredLane& lane) const {
    if (&lane != yardstick_) {
      return fmt::format("It is {:.1f} times as fast as {}, and {}within the noise",
                         ratio_of(lane, *yardstick_).value(), yardstick_->name, lane.scores ? "its AP is " : "");
    }
    if (report_.lanes.size() + report_.stopped.size() == 1) return "It is the only lane";
    if (fit_.size() == 1) return "It is the only real lane that is fit to choose";
    return lane.scores ? "It has the highest AP, and no lane is faster within the noise of that"
                       : "No lane is both faster and within the noise of it";
  }

  std::string why_not(const MeasuredLane& lane, const MeasuredLane* chosen) const {
    if (!objection_to(lane).empty()) return objection_to(lane);
    const std::optional<double> ratio = ratio_of(lane, *chosen);
    std::string speed = "is no faster";
    if (ratio > 1) speed = fmt::format("is {:.1f} times as fast", *ratio);
    if (!ratio) speed = "was timed on too few frames to tell";
    if (!has_real_speed(lane.timing.info) || !has_real_speed(chosen->timing.info))
      speed = "can't be set against it for speed, since one is emulated";
    if (is_as_good(lane)) return speed;
    const char* link = ratio > 1 ? "but" : "and";
    if (lane.scores) return fmt::format("{}, {} its AP is lower", speed, link);
    if (place_of(*yardstick_) != 0) return speed + ", and was compared only with a lane that did not pass";
    const ClipLane& own = report_.clip.lanes[place_of(lane)];
    std::string gap = "has not been shown to be within the noise";
    if (own.distance_px) gap = fmt::format("its joints are {:.1f} px from the first lane's", *own.distance_px);
    if (own.frames_apart > 0)
      gap = fmt::format("is plainly apart on {} of {} frames", own.frames_apart, report_.clip.frames);
    if (!report_.clip.fault.empty()) gap = "the comparison stopped early";
    return fmt::format("{}, {} {}{}", speed, link, gap,
                       lane.spec.model != yardstick_->spec.model ? ". Only labels can tell which is right" : "");
  }

  const Report& report_;
  std::vector<const MeasuredLane*> fit_;
  const MeasuredLane* yardstick_ = nullptr;
};

}  // namespace

std::string objection_to(const MeasuredLane& lane) {
  if (is_simulated(lane.spec.backend)) return "is simulated";
  if (!lane.timing.info.warning.empty()) return "fails on the known picture";
  // What a coarse output costs shows in the poses, and is judged there.
  if (!lane.agreement || lane.agreement->verdict != Verdict::fail || lane.agreement->is_only_coarse()) return "";
  return (lane.agreement->could_not_differ ? "does the same work as " : "did not pass against ") + lane.against;
}

Choice choose(const Report& report) { return Chooser(report).choose(); }

}  // namespace posescope::app
