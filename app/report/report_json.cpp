// What `report --json` saves, and `--baseline` reads.
#include "report/report.h"

namespace posescope::app {
namespace {

const std::string report_format = "posescope report";

OrderedJson comparison_json(const ReportLane& lane) {
  OrderedJson json{{"name", lane.name}, {"simulated", is_simulated(lane.spec.backend)}};
  if (!lane.against.empty()) json["against"] = lane.against;
  if (!lane.not_compared.empty()) json["not_compared"] = lane.not_compared;
  if (lane.agreement) json["agreement"] = json_of(*lane.agreement, {lane.counterpart, lane.spec}, false);
  if (!lane.stops.empty()) json["stops"] = lane.stops;
  return json;
}

OrderedJson clip_json(const ClipLane& lane) {
  const auto pixels = [](std::optional<double> value) {
    return value ? OrderedJson(rounded(*value, 1e3)) : OrderedJson();
  };
  OrderedJson worst = OrderedJson::array();
  for (const Disagreement::Moment& moment : lane.disagreement.worst()) worst.push_back(moment.frame().index);
  return {{"people_a_frame", rounded(lane.people_a_frame, 1e3)},
          {"distance_px", pixels(lane.distance_px)},
          {"jitter_px", pixels(lane.jitter_px)},
          {"frames_apart", lane.frames_apart},
          {"frames_people_differ", lane.frames_people_differ},
          {"worst_frames", worst}};
}

Baseline baseline_in(const Json& json) {
  if (json.at("format") != report_format || json.at("lanes").empty()) throw std::out_of_range("format");
  Baseline baseline{json.at("processor"), json.at("source")};
  if (const Json labels = json.value("labels", Json()); !labels.is_null())
    baseline.labels = {labels.at("fingerprint"),
                       {labels.at("pictures"), labels.at("people"), labels.at("missed"), labels.at("labelled_boxes")}};
  for (const Json& saved : json.at("lanes")) {
    const auto times = [&](const char* key) { return Percentiles{saved.at(key).at("p50"), saved.at(key).at("p95")}; };
    Baseline::Lane lane{saved.at("name"), saved.at("backend"), saved.at("threads"), times("network_ms"),
                        times("frame_ms")};
    if (saved.contains("agreement")) saved["agreement"].at("verdict").get_to(lane.verdict);
    if (saved.contains("accuracy")) {
      saved["accuracy"].at("ap").get_to(lane.ap);
      saved["accuracy"].at("resampled_aps").get_to(lane.resampled_aps);
    }
    baseline.lanes.push_back(lane);
  }
  return baseline;
}

}  // namespace

OrderedJson json_of(const Report& report) {
  OrderedJson json{{"format", report_format}, {"stopped", OrderedJson::array()}};
  for (const ReportLane& lane : report.stopped) json["stopped"].push_back(comparison_json(lane));
  if (report.labels) {
    const auto& [pictures, people, missed, labelled_boxes] = report.labels->basis;
    json["labels"] = {{"fingerprint", report.labels->fingerprint},
                      {"pictures", pictures},
                      {"people", people},
                      {"missed", missed},
                      {"labelled_boxes", labelled_boxes}};
  }
  json.update(machine_json());
  json.update({{"source", report.source}, {"fps", 0.0}});
  for (const MeasuredLane& lane : report.lanes) {
    OrderedJson& entry = json["lanes"].emplace_back(json_of(lane.timing));
    entry.update(comparison_json(lane));
    entry["clip"] = clip_json(report.clip.lanes[json["lanes"].size() - 1]);
    if (!lane.scores) continue;
    entry["accuracy"] = json_of(*lane.scores);
    entry["accuracy"]["resampled_aps"] = lane.scores->resampled_aps;
  }
  json["failures"] = OrderedJson::array();
  json["clip"] = {{"frames", report.clip.frames}, {"whole", report.clip.is_whole}};
  if (!report.clip.fault.empty()) json["clip"]["fault"] = report.clip.fault;
  const Choice choice = choose(report);
  json["choice"] = {{"lane", nullptr}, {"reason", choice.reason}, {"code", nullptr}};
  if (choice.lane != nullptr) json["choice"].update({{"lane", choice.lane->name}, {"code", choice.code}});
  return json;
}

Baseline read_baseline(const std::string& path) {
  const Json json = read_json(path);
  try {
    return baseline_in(json);
  } catch (const std::exception&) {
    fail("{}: this is not what posescope report --json saves", path);
  }
}

}  // namespace posescope::app
