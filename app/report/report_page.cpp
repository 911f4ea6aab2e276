#include "report/report_page.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "evaluation/blame.h"
#include "evaluation/coco_evaluator.h"
#include "measure/figures.h"
#include "measure/profile.h"

namespace posescope::app {
namespace {

using Tone = Page::Tone;

double number_at(const OrderedJson& json, const char* pointer) {
  const OrderedJson& value = json.at(OrderedJson::json_pointer(pointer));
  return value.is_null() ? INFINITY : value.get<double>();
}

std::string text_at(const OrderedJson& json, const char* key) {
  return json.contains(key) && !json.at(key).is_null() ? json.at(key).get<std::string>() : "";
}

std::string name_of_lane(const OrderedJson& lane) { return text_at(lane, "name"); }

Tone tone_of(const std::string& verdict) {
  if (verdict == "pass") return Tone::good;
  return verdict == "warn" ? Tone::doubtful : Tone::bad;
}

/// `Change` is a difference between two figures, and whether it is more than their noise.
struct Change {
  std::string text;
  Tone tone = Tone::plain;  // It is plain if the difference is within the noise.
};

/// Both lanes were scored on the same draws of the same pictures.
Change ap_change(const OrderedJson& before, const OrderedJson& after) {
  const Interval interval = interval_of_change(before.at("resampled_aps"), after.at("resampled_aps"));
  const double change = number_at(after, "/ap") - number_at(before, "/ap");
  const std::string text = fmt::format("{:+.3f} ({:+.3f} to {:+.3f})", change, interval.low, interval.high);
  if (interval.low <= 0 && interval.high >= 0) return {text + ", within the noise"};
  return {text + (change > 0 ? ", better" : ", worse"), change > 0 ? Tone::good : Tone::bad};
}

/// Times differ only if each median lies outside the other's spread, and by more than runs differ from day to day.
Change time_change(const OrderedJson& before, const OrderedJson& after) {
  const double old_ms = number_at(before, "/p50"), ms = number_at(after, "/p50");
  const std::string text = fmt::format("{:.2f} ms to {:.2f} ms, {:+.0f}%", old_ms, ms, 100 * (ms / old_ms - 1));
  if (ms > std::max(number_at(before, "/p95"), 1.1 * old_ms)) return {text + ", slower", Tone::doubtful};
  if (old_ms > std::max(number_at(after, "/p95"), 1.1 * ms)) return {text + ", faster", Tone::good};
  return {text + ", within the noise"};
}

std::string joints_text(const OrderedJson& check) {
  if (check.at("people") == 0)
    return "their outputs differ by " + error_text(check.at("max_abs")) + ", with nobody seen";
  if (std::isinf(number_at(check, "/keypoint_px"))) return "some people are missing";
  return fmt::format("joints move by {:.2f} px on average and {:.2f} px at most", number_at(check, "/mean_keypoint_px"),
                     number_at(check, "/keypoint_px"));
}

class ReportWriter {
 public:
  ReportWriter(const OrderedJson& figures, const OrderedJson& baseline)
      : figures_(figures), lanes_(figures.at("lanes")), baseline_(baseline) {
    for (const OrderedJson& lane : figures.at("stopped")) compared_.push_back(lane);
  }

  Page write() {
    for (const OrderedJson& lane : compared_) find_agreement(lane);
    find_speed();
    add_latency();
    add_agreement();
    if (figures_.contains("labels")) add_accuracy();
    if (!baseline_.is_null()) add_baseline();
    add_profiles();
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

  void find_agreement(const OrderedJson& lane) {
    if (lane.contains("warning")) finding(text_at(lane, "warning") + ".", Tone::bad);
    if (lane.contains("stops"))
      finding(fmt::format("{} was not measured, since it stops: {}.", name_of_lane(lane), text_at(lane, "stops")),
              Tone::bad);
    if (!lane.contains("agreement")) return;
    const OrderedJson& check = lane.at("agreement");
    const std::string verdict = check.at("verdict"), fault = text_at(check, "fault");
    const std::map<std::string, std::string> verbs{
        {"pass", "agrees with"}, {"warn", "differs a little from"}, {"fail", "does not agree with"}};
    std::string text = fmt::format("{} {} {}: {}.", name_of_lane(lane), verbs.at(verdict), text_at(lane, "against"),
                                   fault.empty() ? joints_text(check) : fault);
    if (!check.at("finding").is_null()) text += " " + text_at(check, "finding");
    bool blames = !check.at("first_wrong_layer").is_null();
    for (const OrderedJson& other : check.at("networks")) {
      if (other.at("first_wrong_layer").is_null()) continue;
      text += fmt::format(" In the {}: {}", text_at(other, "name"), text_at(other, "finding"));
      blames = true;
    }
    finding(text, blames ? Tone::bad : tone_of(verdict));
  }

  /// A simulated lane's time says nothing of its device, and a lane that is wrong is no choice.
  void find_speed() {
    std::vector<const OrderedJson*> usable;
    for (const OrderedJson& lane : lanes_) {
      const bool fails = lane.contains("agreement") && lane.at("agreement").at("verdict") == "fail";
      if (!lane.at("simulated").get<bool>() && !fails && !lane.contains("warning")) usable.push_back(&lane);
    }
    if (usable.empty()) return;
    const auto frame_ms = [](const OrderedJson* lane) { return number_at(*lane, "/frame_ms/p50"); };
    const OrderedJson* best = std::ranges::min(usable, {}, frame_ms);
    const char* rank =
        usable.size() < compared_.size() ? " is the fastest real lane that works, and" : " is the fastest, and";
    finding(fmt::format("{}{} takes {:.1f} ms a frame, or {:.1f} ms for one pass of its network.", name_of_lane(*best),
                        usable.size() > 1 ? rank : "", frame_ms(best), number_at(*best, "/network_ms/p50")),
            Tone::good);
  }

  void add_latency() {
    heading("Latency");
    Rows rows{{"lane", "network ms", "frame ms", "frame ms, p95", "load ms"}};
    std::vector<double> bars;
    for (const OrderedJson& lane : lanes_) {
      const auto ms = [&](const char* pointer) { return fmt::format("{:.2f}", number_at(lane, pointer)); };
      rows.push_back({name_of_lane(lane), ms("/network_ms/p50"), ms("/frame_ms/p50"), ms("/frame_ms/p95"),
                      fmt::format("{:.0f}", number_at(lane, "/load_ms"))});
      bars.push_back(number_at(lane, "/frame_ms/p50"));
    }
    table(rows, bars);
    paragraph(fmt::format(
        "These are medians of {} frames, with the lanes taking turns, on {} with {} threads. The network's time is one "
        "pass, and a frame's includes the search for people. posescope {} measured them.",
        lanes_[0].at("frames").dump(), text_at(figures_, "processor"), lanes_[0].at("threads").dump(),
        text_at(figures_, "version")));
    for (const OrderedJson& lane : lanes_) {
      if (lane.contains("caveat")) paragraph(name_of_lane(lane) + ": " + text_at(lane, "caveat") + ".");
    }
  }

  void add_agreement() {
    heading("Agreement");
    Rows rows{{"lane", "against", "network", "verdict", "largest difference", "mean joint shift"}};
    for (const OrderedJson& lane : compared_) {
      if (!lane.contains("agreement")) continue;
      const OrderedJson& check = lane.at("agreement");
      const double shift = number_at(check, "/mean_keypoint_px");
      rows.push_back({name_of_lane(lane), text_at(lane, "against"), "pose model", check.at("pose_verdict"),
                      error_text(check.at("max_abs")),
                      std::isfinite(shift) ? fmt::format("{:.2f} px", shift) : "missing"});
      for (const OrderedJson& other : check.at("networks"))
        rows.push_back({"", "", other.at("name"), other.at("verdict"), error_text(other.at("max_abs")), ""});
    }
    if (rows.size() > 1) {
      table(rows);
      paragraph("Both sides ran on identical crops. A difference under 0.001 passes, and one under 0.1 only warns.");
    }
    for (const OrderedJson& lane : compared_) {
      if (lane.contains("not_compared"))
        paragraph(fmt::format("{} was not compared: {}.", name_of_lane(lane), text_at(lane, "not_compared")));
      if (!lane.contains("agreement")) continue;
      const OrderedJson& check = lane.at("agreement");
      for (const OrderedJson& note : check.at("notes")) paragraph(note.get<std::string>() + ".");
      if (check.at("pose_verdict") != "pass") add_worst_layers(name_of_lane(lane), check);
      for (const OrderedJson& other : check.at("networks")) {
        if (!other.at("first_wrong_layer").is_null())
          add_worst_layers(name_of_lane(lane) + ", " + text_at(other, "name"), other);
      }
    }
  }

  void add_worst_layers(const std::string& title, const OrderedJson& network) {
    Rows rows{{"layer", "error that it adds, relative to its values"}};
    std::vector<double> bars;
    for (const OrderedJson& layer : network.at("worst_layers")) {
      if (bars.size() == 5) break;
      rows.push_back({layer.at("name"), error_text(layer.at("added"))});
      bars.push_back(number_at(layer, "/added"));
    }
    if (bars.empty() || bars[0] < float32_noise) return;
    heading("The worst layers of " + title, 3);
    table(rows, bars);
  }

  void add_accuracy() {
    heading("Accuracy");
    Rows rows{{"lane", "AP", "95% interval", "against the first lane", "found", "ghosts"}};
    const OrderedJson& first = lanes_[0].at("accuracy");
    for (const OrderedJson& lane : lanes_) {
      const OrderedJson& own = lane.at("accuracy");
      const Change change = &own == &first ? Change() : ap_change(first, own);
      const std::string ap = fmt::format("{:.3f}", number_at(own, "/ap")),
                        interval = fmt::format("{:.3f} to {:.3f}", number_at(own, "/ap_interval/0"),
                                               number_at(own, "/ap_interval/1"));
      rows.push_back({name_of_lane(lane), ap, interval, change.text, own.at("found").dump(), own.at("ghosts").dump()});
      if (lanes_.size() == 1) finding(fmt::format("Its AP is {} ({}).", ap, interval), Tone::good);
      if (&own == &first) continue;
      finding(
          fmt::format("{} has an AP of {}. Against the first lane that is {}.", name_of_lane(lane), ap, change.text),
          change.tone == Tone::plain ? Tone::good : change.tone);
    }
    table(rows);
    const OrderedJson& labels = figures_.at("labels");
    paragraph(fmt::format(
        "This is COCO's keypoint AP for {} labelled people in {} pictures, {}. The intervals come from drawing the "
        "pictures again {} times. Every lane gets the same draws, so a difference can be surer than either AP.",
        labels.at("people").dump(), labels.at("pictures").dump(),
        labels.at("labelled_boxes").get<bool>() ? "in their labelled boxes" : "found by each lane's own search",
        first.at("resampled_aps").size()));
  }

  /// A lane is the baseline's of the same name. If a model has been replaced, it is the one in its place.
  const OrderedJson* earlier(size_t index) const {
    const OrderedJson& before = baseline_.at("lanes");
    const auto named = [](const OrderedJson& lanes, const OrderedJson& lane) {
      return std::find_if(lanes.begin(), lanes.end(),
                          [&](const auto& other) { return name_of_lane(other) == name_of_lane(lane); });
    };
    if (const auto same = named(before, lanes_[index]); same != before.end()) return &*same;
    const bool replaced = index < before.size() && before[index].at("backend") == lanes_[index].at("backend") &&
                          named(lanes_, before[index]) == lanes_.end();
    return replaced ? &before[index] : nullptr;
  }

  /// Returns what has changed in a lane, with the name of each figure.
  std::vector<std::pair<std::string, Change>> changes(const OrderedJson& before, const OrderedJson& lane) const {
    std::vector<std::pair<std::string, Change>> all;
    const bool same_machine =
        baseline_.at("processor") == figures_.at("processor") && before.at("threads") == lane.at("threads");
    for (const std::string kind : {"network", "frame"}) {
      Change change = time_change(before.at(kind + "_ms"), lane.at(kind + "_ms"));
      if (!same_machine) change = {"not comparable: another processor or thread count"};
      if (kind == "frame" && baseline_.at("source") != figures_.at("source"))
        change = {"not comparable: another source"};
      all.emplace_back(kind + " time", change);
    }
    if (before.contains("agreement") && lane.contains("agreement")) {
      const std::string old_verdict = before.at("agreement").at("verdict"),
                        verdict = lane.at("agreement").at("verdict");
      all.emplace_back("verdict", old_verdict == verdict ? Change{"still " + verdict}
                                                         : Change{old_verdict + " to " + verdict, tone_of(verdict)});
    }
    if (before.contains("accuracy") && lane.contains("accuracy")) {
      all.emplace_back("AP", baseline_.at("labels") == figures_.at("labels")
                                 ? ap_change(before.at("accuracy"), lane.at("accuracy"))
                                 : Change{"not comparable: other labels"});
    }
    return all;
  }

  void add_baseline() {
    heading("Since the baseline");
    Rows rows{{"lane", "figure", "change"}};
    const size_t findings = findings_.size();
    bool compared = false;
    for (size_t i = 0; i < lanes_.size(); ++i) {
      const OrderedJson* before = earlier(i);
      const std::string name = name_of_lane(lanes_[i]);
      if (before == nullptr) {
        rows.push_back({name, "", "not in the baseline"});
        continue;
      }
      std::string label = name_of_lane(*before) == name ? name : name + ", in place of " + name_of_lane(*before);
      for (const auto& [figure, change] : changes(*before, lanes_[i])) {
        rows.push_back({std::exchange(label, ""), figure, change.text});
        compared |= !change.text.starts_with("not comparable");
        if (change.tone != Tone::plain)
          finding(fmt::format("Since the baseline, the {} of {}: {}.", figure, name, change.text), change.tone);
      }
    }
    for (const OrderedJson& lane : figures_.at("stopped")) rows.push_back({name_of_lane(lane), "", "it stops"});
    table(rows);
    if (!compared)
      finding("Nothing here can be compared with the baseline.", Tone::doubtful);
    else if (findings_.size() == findings && figures_.at("stopped").empty())
      finding("No figure that can be compared has moved past its noise since the baseline.", Tone::good);
  }

  void add_profiles() {
    heading("Where the time goes");
    for (const OrderedJson& lane : lanes_) {
      heading(name_of_lane(lane), 3);
      paragraph(size_text(lane) + (has_layer_times(lane) ? "" : " This backend times only the whole network."));
      if (!has_layer_times(lane) || lane.at("simulated").get<bool>()) continue;
      table(slowest_layers(lane, 5));
      Rows kinds = operator_shares(lane);
      kinds.resize(std::min<size_t>(kinds.size(), 6));
      std::vector<double> bars;
      for (size_t i = 1; i < kinds.size(); ++i) bars.push_back(number_at(lane.at("operators")[i - 1], "/share"));
      table(kinds, bars);
    }
  }

  const OrderedJson &figures_, &lanes_, &baseline_;
  OrderedJson compared_ = lanes_;  // These include the lanes that stopped, which have no times.
  Page page_{"Pose report on " + text_at(figures_, "source")};
  std::vector<Page::Paragraph> findings_;
};

}  // namespace

Page report_page(const OrderedJson& figures, const OrderedJson& baseline) {
  return ReportWriter(figures, baseline).write();
}

}  // namespace posescope::app
