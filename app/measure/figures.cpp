#include "measure/figures.h"

namespace posescope::app {

OrderedJson machine_json() {
  return {{"processor", processor_name()}, {"cores", available_cores()}, {"version", POSESCOPE_VERSION}};
}

std::string describe_machine(int threads) {
  return fmt::format("posescope {} on {}, {} cores, {} threads", POSESCOPE_VERSION, processor_name(), available_cores(),
                     threads);
}

OrderedJson percentiles_json(const std::vector<double>& samples) {
  if (samples.empty()) return {};
  const Percentiles p = percentiles(samples);
  return {{"p50", rounded(p.p50, 1e3)}, {"p95", rounded(p.p95, 1e3)}, {"p99", rounded(p.p99, 1e3)}};
}

std::string percentiles_text(const std::vector<double>& samples) {
  const Percentiles p = percentiles(samples);
  return samples.empty() ? "" : fmt::format("{:.2f} / {:.2f} / {:.2f}", p.p50, p.p95, p.p99);
}

TimedLane::TimedLane(Lane& lane, const FrameOptions& options)
    : info(lane.info(options.pose_options().parts)),
      kernels(lane.backend.details(false)),
      reduced_share(lane.pose().program->reduced_share()),
      threads(usable_threads(options.engine.threads)) {}

std::string TimedLane::title() const {
  return info.model + " on " + info.backend + (info.caveat.empty() ? "" : " (" + info.caveat + ")");
}

void TimedLane::add_how_it_ran(OrderedJson& json) const {
  json["kernels"] = kernels;
  if (!info.caveat.empty()) json["caveat"] = info.caveat;
  if (!info.warning.empty()) json["warning"] = info.warning;
  if (info.emulated_bytes > 0) json["emulated_bytes"] = info.emulated_bytes;
  if (reduced_share) json["reduced_share"] = rounded(*reduced_share, 1e4);
}

void TimedLane::check_budget(double budget, std::vector<std::string>& failures) const {
  const double p95 = rounded(percentiles(frame_ms).p95, 1e3);
  if (frame_ms.empty() && !std::isinf(budget))
    failures.push_back(title() + ": no frame was timed, so the budget was not checked");
  if (p95 > budget)
    failures.push_back(
        fmt::format("{}: its p95 frame time of {} ms is over the budget of {} ms", title(), p95, budget));
}

int status_after(const std::vector<std::string>& failures) {
  flush_output();  // This puts the failures after the table in a log.
  for (const std::string& failure : failures) say("posescope: " + failure);
  return failures.empty() ? success : comparison_failed;
}

}  // namespace posescope::app
