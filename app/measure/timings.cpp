#include "measure/timings.h"

#include "base/error.h"
#include "commands.h"
#include "console.h"
#include "inference/latency.h"

namespace posescope::app {

OrderedJson machine_report() {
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

std::string percentiles_text(const OrderedJson& spread) {
  if (spread.is_null()) return "";
  return fmt::format("{:.2f} / {:.2f} / {:.2f}", spread["p50"].get<double>(), spread["p95"].get<double>(),
                     spread["p99"].get<double>());
}

OrderedJson how_it_ran(Lane& lane) {
  OrderedJson json{{"kernels", lane.backend.details(false)}};
  if (const std::string caveat = lane.info().caveat; !caveat.empty()) json["caveat"] = caveat;
  if (const std::string warning = lane.info().warning; !warning.empty()) json["warning"] = warning;
  if (const auto share = lane.pose().program->reduced_share()) json["reduced_share"] = rounded(*share, 1e4);
  return json;
}

std::string kernels_text(const OrderedJson& lane) {
  return lane["kernels"].get<std::string>() + (lane.contains("caveat") ? "; " + lane["caveat"].get<std::string>() : "");
}

std::string lane_title(const OrderedJson& lane) {
  return fmt::format("{} on {}{}", lane["model"].get<std::string>(), lane["backend"].get<std::string>(),
                     lane.contains("caveat") ? " (" + lane["caveat"].get<std::string>() + ")" : "");
}

std::vector<std::string> over_budget(const OrderedJson& lanes, double budget) {
  std::vector<std::string> lines;
  for (const OrderedJson& lane : lanes) {
    const OrderedJson& frame = lane["frame_ms"];
    if (frame.is_null() && !std::isinf(budget))
      lines.push_back(lane_title(lane) + ": no frame was timed, so the budget was not checked");
    else if (!frame.is_null() && frame["p95"] > budget)
      lines.push_back(fmt::format("{}: its p95 frame time of {} ms is over the budget of {} ms", lane_title(lane),
                                  frame["p95"].dump(), budget));
  }
  return lines;
}

int status_after(const std::vector<std::string>& failures) {
  flush_output();  // This puts the failures after the table in a log.
  for (const std::string& failure : failures) say("posescope: " + failure);
  return failures.empty() ? success : comparison_failed;
}

}  // namespace posescope::app
