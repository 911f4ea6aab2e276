#include "report/report.h"

namespace posescope::app {
namespace {

using Tone = Page::Tone;

Tone tone_of(Verdict verdict) {
  if (verdict == Verdict::pass) return Tone::good;
  return verdict == Verdict::warn ? Tone::doubtful : Tone::bad;
}

std::string error_text(double error) { return std::isfinite(error) ? fmt::format("{:.2g}", error) : "infinite"; }
double median(const std::vector<double>& samples) { return percentiles(samples).p50; }

struct Change {
  std::string text;
  Tone tone = Tone::plain;  // It is plain if the difference is within the noise.
  bool comparable = true;
};

Change not_comparable(const std::string& why) { return {"not comparable: " + why, Tone::plain, false}; }

/// Both lanes were scored on the same draws of the same pictures.
Change ap_change(double old_ap, const std::vector<double>& old_draws, const ScoredLane& lane) {
  const Interval interval = interval_of_change(old_draws, lane.resampled_aps);
  const double change = lane.accuracy.ap - old_ap;
  const std::string text = fmt::format("{:+.3f} ({:+.3f} to {:+.3f})", change, interval.low, interval.high);
  if (interval.low <= 0 && interval.high >= 0) return {text + ", within the noise"};
  return change > 0 ? Change{text + ", better", Tone::good} : Change{text + ", worse", Tone::bad};
}

/// Times differ only if each median lies outside the other's spread, and by more than runs differ from day to day.
Change time_change(const Percentiles& before, const Percentiles& after) {
  constexpr double day_to_day = 1.1;
  const std::string text =
      fmt::format("{:.2f} ms to {:.2f} ms, {:+.0f}%", before.p50, after.p50, 100 * (after.p50 / before.p50 - 1));
  if (after.p50 > std::max(before.p95, day_to_day * before.p50)) return {text + ", slower", Tone::doubtful};
  if (before.p50 > std::max(after.p95, day_to_day * after.p50)) return {text + ", faster", Tone::good};
  return {text + ", within the noise"};
}

std::string joints_text(const Validation& check) {
  if (check.people == 0)
    return "their outputs differ by " + error_text(check.pose.difference.max_abs) + ", with nobody seen";
  if (std::isinf(check.keypoint_px)) return "some people are missing";
  return fmt::format("joints move by {:.2f} px on average and {:.2f} px at most", check.mean_keypoint_px,
                     check.keypoint_px);
}

class ReportWriter {
 public:
  explicit ReportWriter(const Report& report) : report_(report), lanes_(report.lanes) {
    compared_.insert(compared_.end(), report.stopped.begin(), report.stopped.end());
  }

  Page write(const std::optional<Baseline>& baseline) {
    for (const MeasuredLane& lane : lanes_) {
      if (!lane.timing.info.warning.empty()) finding(lane.timing.info.warning + ".", Tone::bad);
    }
    for (const ReportLane& lane : compared_) find_agreement(lane);
    find_speed();
    add_clip(report_, page_, findings_);
    add_latency();
    add_agreement();
    if (report_.labels) add_accuracy(report_.labels->basis);
    if (baseline) add_baseline(*baseline);
    add_profiles();
    add_choice();
    // What is wrong comes first.
    std::ranges::stable_sort(findings_, std::greater(), &Page::Paragraph::tone);
    page_.blocks.insert(page_.blocks.begin(), findings_.begin(), findings_.end());
    return std::move(page_);
  }

 private:
  void heading(const std::string& text, int level = 2) { page_.blocks.emplace_back(Page::Heading{text, level}); }
  void paragraph(const std::string& text) { page_.blocks.emplace_back(Page::Paragraph{text}); }
  void finding(const std::string& text, Tone tone) {
    if (std::ranges::count(findings_, text, &Page::Paragraph::text) == 0) findings_.push_back({text, tone});
  }
  void table(Rows rows, std::vector<double> bars = {}) {
    page_.blocks.emplace_back(Page::Table{std::move(rows), std::move(bars)});
  }

  void find_agreement(const ReportLane& lane) {
    if (!lane.stops.empty())
      finding(fmt::format("{} was not measured, since it stops: {}.", lane.name, lane.stops), Tone::bad);
    if (!lane.agreement) return;
    const Validation& check = *lane.agreement;
    if (check.could_not_differ)
      return finding(fmt::format("{} against {}: {}.", lane.name, lane.against, check.fault()), Tone::doubtful);
    if (check.is_only_coarse()) {
      return finding(
          fmt::format("{} is coarser than {}: a raw output differs by {}, and {}. {}", lane.name, lane.against,
                      error_text(check.pose.difference.max_abs), joints_text(check), check.pose.finding()),
          Tone::doubtful);
    }
    constexpr std::array verbs{"agrees with", "differs a little from", "does not agree with"};
    std::string text = fmt::format("{} {} {}: {}.", lane.name, verbs.at(static_cast<size_t>(check.verdict)),
                                   lane.against, check.fault().empty() ? joints_text(check) : check.fault());
    if (!check.pose.finding().empty()) text += " " + check.pose.finding();
    bool blames = check.pose.blame.has_value();
    for (const NetworkValidation& other : check.others) {
      if (other.blame) text += fmt::format(" In the {}: {}", other.name, other.finding());
      blames |= other.blame.has_value();
    }
    finding(text, blames ? Tone::bad : tone_of(check.verdict));
  }

  /// A simulated lane's time says nothing of its device, and a lane that is wrong is no choice.
  void find_speed() {
    std::vector<const MeasuredLane*> usable;
    for (const MeasuredLane& lane : lanes_) {
      if (has_real_speed(lane.timing.info) && objection_to(lane).empty()) usable.push_back(&lane);
    }
    if (usable.empty()) return;
    const auto frame_ms = [](const MeasuredLane* lane) { return median(lane->timing.frame_ms); };
    const MeasuredLane* best = std::ranges::min(usable, {}, frame_ms);
    const char* rank =
        usable.size() < compared_.size() ? " is the fastest real lane that works, and" : " is the fastest, and";
    finding(fmt::format("{}{} takes {:.1f} ms a frame, or {:.1f} ms for one pass of its network.", best->name,
                        usable.size() > 1 ? rank : "", frame_ms(best), median(best->timing.network_ms)),
            Tone::good);
  }

  void add_latency() {
    heading("Latency");
    Rows rows{{"lane", "network ms", "frame ms", "frame ms, p95", "load ms"}};
    std::vector<double> bars;
    const auto ms = [](double time) { return fmt::format("{:.2f}", time); };
    for (const MeasuredLane& lane : lanes_) {
      const Percentiles frame = percentiles(lane.timing.frame_ms);
      rows.push_back({lane.name, ms(median(lane.timing.network_ms)), frame_time_text(lane.timing), ms(frame.p95),
                      fmt::format("{:.0f}", lane.timing.load_ms)});
      bars.push_back(frame.p50);
    }
    table(rows, bars);
    paragraph(fmt::format(
        "These are medians of {} frames, with the lanes taking turns, on {} with {} threads. The network's time is one "
        "pass, and a frame's includes the search for people. posescope {} measured them.",
        lanes_[0].timing.frame_ms.size(), processor_name(), lanes_[0].timing.threads, POSESCOPE_VERSION));
    for (const MeasuredLane& lane : lanes_) {
      if (!lane.timing.info.caveat.empty()) paragraph(lane.name + ": " + lane.timing.info.caveat + ".");
    }
  }

  void add_agreement() {
    heading("Agreement");
    Rows rows{{"lane", "against", "network", "verdict", "largest difference", "mean joint shift"}};
    for (const ReportLane& lane : compared_) {
      if (!lane.agreement) continue;
      const auto add = [&](const std::string& name, const std::string& against, const NetworkValidation& network,
                           const std::string& shift) {
        rows.push_back({name, against, network.name, std::string(name_of(network.verdict)),
                        error_text(network.difference.max_abs), shift});
      };
      const double shift = lane.agreement->mean_keypoint_px;
      add(lane.name, lane.against, lane.agreement->pose,
          std::isfinite(shift) ? fmt::format("{:.2f} px", shift) : "missing");
      for (const NetworkValidation& other : lane.agreement->others) add("", "", other, "");
    }
    if (rows.size() > 1) {
      table(rows);
      paragraph("Both sides ran on identical crops. A difference under 0.001 passes, and one under 0.1 only warns.");
    }
    for (const ReportLane& lane : compared_) {
      if (!lane.not_compared.empty()) paragraph(fmt::format("{} was not compared: {}.", lane.name, lane.not_compared));
      if (!lane.agreement) continue;
      for (const std::string& note : lane.agreement->notes) paragraph(note + ".");
      if (lane.agreement->pose.verdict != Verdict::pass) add_worst_layers(lane.name, lane.agreement->pose);
      for (const NetworkValidation& other : lane.agreement->others) {
        if (other.blame) add_worst_layers(lane.name + ", " + other.name, other);
      }
    }
  }

  void add_worst_layers(const std::string& title, const NetworkValidation& network) {
    Rows rows{{"layer", "error that it adds, relative to its values"}};
    std::vector<double> bars;
    for (const LayerReport& layer : worst_layers(network.layers, 5)) {
      rows.push_back({layer.name, error_text(layer.added)});
      bars.push_back(layer.added);
    }
    if (bars.empty() || bars[0] < float32_noise) return;
    heading("The worst layers of " + title, 3);
    table(rows, bars);
  }

  void add_accuracy(const LabelBasis& basis) {
    heading("Accuracy");
    Rows rows{{"lane", "AP", "95% interval", "against the first lane", "found", "ghosts"}};
    const ScoredLane& first = lanes_[0].scores.value();
    for (const MeasuredLane& lane : lanes_) {
      const ScoredLane& own = lane.scores.value();
      const Change change = &own == &first ? Change() : ap_change(first.accuracy.ap, first.resampled_aps, own);
      const std::string ap = fmt::format("{:.3f}", own.accuracy.ap);
      const std::string interval = fmt::format("{:.3f} to {:.3f}", own.interval.low, own.interval.high);
      rows.push_back({lane.name, ap, interval, change.text, std::to_string(own.accuracy.found),
                      std::to_string(own.accuracy.false_positives)});
      if (lanes_.size() == 1) finding(fmt::format("Its AP is {} ({}).", ap, interval), Tone::good);
      if (&own == &first) continue;
      finding(fmt::format("{} has an AP of {}. Against the first lane that is {}.", lane.name, ap, change.text),
              std::max(change.tone, Tone::good));
    }
    table(rows);
    paragraph(fmt::format(
        "This is COCO's keypoint AP for {} labelled people in {} pictures, {}. The intervals come from drawing the "
        "pictures again {} times. Every lane gets the same draws, so a difference can be surer than either AP.",
        basis.people, basis.pictures, basis.search(), first.resampled_aps.size()));
  }

  /// A lane is the baseline's of the same name. If a model has been replaced, it is the one in its place.
  const Baseline::Lane* earlier(const std::vector<Baseline::Lane>& before, size_t index) const {
    const auto same = std::ranges::find(before, lanes_[index].name, &Baseline::Lane::name);
    if (same != before.end()) return &*same;
    const bool replaced = index < before.size() && before[index].backend == lanes_[index].spec.backend &&
                          std::ranges::count(lanes_, before[index].name, &MeasuredLane::name) == 0;
    return replaced ? &before[index] : nullptr;
  }

  /// Returns what has changed in a lane, with the name of each figure.
  std::vector<std::pair<std::string, Change>> changes(const Baseline& baseline, const Baseline::Lane& before,
                                                      const MeasuredLane& lane) const {
    Change network = time_change(before.network_ms, percentiles(lane.timing.network_ms));
    Change frame = time_change(before.frame_ms, percentiles(lane.timing.frame_ms));
    if (baseline.processor != processor_name() || before.threads != lane.timing.threads)
      network = frame = not_comparable("another processor or thread count");
    if (baseline.source != report_.source) frame = not_comparable("another source");
    std::vector<std::pair<std::string, Change>> all{{"network time", network}, {"frame time", frame}};
    if (!before.verdict.empty() && lane.agreement) {
      const std::string verdict(name_of(lane.agreement->verdict));
      const Change moved{before.verdict + " to " + verdict, tone_of(lane.agreement->verdict)};
      all.emplace_back("verdict", before.verdict == verdict ? Change{"still " + verdict} : moved);
    }
    if (before.resampled_aps.empty() || !lane.scores) return all;
    const bool same_draws =
        baseline.labels == report_.labels && before.resampled_aps.size() == lane.scores->resampled_aps.size();
    all.emplace_back(
        "AP", same_draws ? ap_change(before.ap, before.resampled_aps, *lane.scores) : not_comparable("other labels"));
    return all;
  }

  void add_baseline(const Baseline& baseline) {
    heading("Since the baseline");
    Rows rows{{"lane", "figure", "change"}};
    const size_t findings = findings_.size();
    bool compared = false;
    for (size_t i = 0; i < lanes_.size(); ++i) {
      const Baseline::Lane* before = earlier(baseline.lanes, i);
      const std::string& name = lanes_[i].name;
      if (before == nullptr) {
        rows.push_back({name, "", "not in the baseline"});
        continue;
      }
      std::string label = before->name == name ? name : name + ", in place of " + before->name;
      for (const auto& [figure, change] : changes(baseline, *before, lanes_[i])) {
        rows.push_back({label, figure, change.text});
        label.clear();
        compared |= change.comparable;
        if (change.tone != Tone::plain)
          finding(fmt::format("Since the baseline, the {} of {}: {}.", figure, name, change.text), change.tone);
      }
    }
    for (const ReportLane& lane : report_.stopped) rows.push_back({lane.name, "", "it stops"});
    table(rows);
    if (!compared)
      finding("Nothing here can be compared with the baseline.", Tone::doubtful);
    else if (findings_.size() == findings && report_.stopped.empty())
      finding("No figure that can be compared has moved past its noise since the baseline.", Tone::good);
  }

  void add_profiles() {
    heading("Where the time goes");
    for (const MeasuredLane& lane : lanes_) {
      const Profile& profile = lane.timing.profile.value();
      heading(lane.name, 3);
      paragraph(profile.size_text() + (profile.has_layer_times() ? "" : " This backend times only the whole network."));
      if (!profile.has_layer_times() || !has_real_speed(lane.timing.info)) continue;
      table(profile.slowest_layers(5));
      Rows kinds = profile.operator_shares();
      kinds.resize(std::min<size_t>(kinds.size(), 6));
      std::vector<double> bars;
      while (bars.size() + 1 < kinds.size()) bars.push_back(profile.operators[bars.size()].ms);
      table(kinds, bars);
    }
  }

  void add_choice() {
    const Choice choice = choose(report_);
    heading("The choice");
    page_.blocks.emplace_back(Page::Paragraph{choice.reason, choice.lane != nullptr ? Tone::good : Tone::doubtful});
    for (const std::string& other : choice.others) paragraph(other);
    if (choice.lane != nullptr) page_.blocks.emplace_back(Page::Code{choice.code});
  }

  const Report& report_;
  const std::vector<MeasuredLane>& lanes_;
  std::vector<ReportLane> compared_{lanes_.begin(), lanes_.end()};  // These include the lanes that stopped.
  Page page_{"Pose report on " + report_.source};
  std::vector<Page::Paragraph> findings_;
};

}  // namespace

std::string frame_time_text(const TimedLane& lane) {
  std::string time = fmt::format("{:.2f}", median(lane.frame_ms));
  if (has_real_speed(lane.info)) return time;
  return time + (is_simulated(lane.info.backend) ? ", simulated" : ", emulated");
}

Page report_page(const Report& report, const std::optional<Baseline>& baseline) {
  return ReportWriter(report).write(baseline);
}

}  // namespace posescope::app
