#include "results/formats/motion_summary.h"

#include "base/text.h"
#include "kinematics/path.h"
#include "kinematics/range_of_motion.h"
#include "results/formats/formats.h"

namespace posescope {
namespace {

OrderedJson angles_json(const RangeOfMotion& range) {
  OrderedJson angles = OrderedJson::object();
  for (size_t angle = 0; angle < angle_count; ++angle) {
    const Extent extent = range.extents[angle];
    if (extent.empty()) continue;
    angles[angle_name(angle)] = {{"min", rounded(extent.least, 10)},
                                 {"max", rounded(extent.most, 10)},
                                 {"range", rounded(extent.most - extent.least, 10)},
                                 {"out_of_plane", std::lround(range.out_of_plane[angle])},
                                 {"oblique", range.is_oblique(angle)}};
  }
  return angles;
}

OrderedJson repetitions_json(const Repetitions& repetitions) {
  OrderedJson list = OrderedJson::array();
  for (const Repetition& one : repetitions.all) {
    list.push_back({{"start", one.start.time},
                    {"time", one.effort.time},
                    {"end", one.end.time},
                    {"start_frame", one.start.frame},
                    {"frame", one.effort.frame},
                    {"end_frame", one.end.frame},
                    {"angle", angle_name(repetitions.angle)},
                    {"extreme", rounded(one.extreme, 10)},
                    {"unfinished", !one.finished}});
  }
  return list;
}

OrderedJson paths_json(std::span<const Sample> samples, Period period, const Ruler& ruler) {
  OrderedJson paths = OrderedJson::object();
  for (const std::string& joint : samples[0].body->skeleton->joints) {
    const std::optional<Travel> travel = travel_of(path_of(samples, joint, ruler), period);
    if (!travel) continue;
    paths[joint] = {{"time", rounded(travel->time, saved_resolution::time)},
                    {"distance", rounded(travel->distance, 1e4)},
                    {"length", rounded(travel->length, 1e4)},
                    {"rise", rounded(travel->rise, 1e4)},
                    {"top_speed", rounded(travel->top_speed, 1e4)}};
  }
  return paths;
}

/// A row holds each column's heading and value. Every row of a table has the same headings.
using SummaryRow = std::vector<std::pair<std::string, OrderedJson>>;

void add_repetitions(SummaryRow& row, const OrderedJson& repetitions) {
  int whole = 0;
  double seconds = 0;
  for (const OrderedJson& one : repetitions) {
    if (one["unfinished"]) continue;
    ++whole;
    seconds += one["end"].get<double>() - one["start"].get<double>();
  }
  row.emplace_back("reps", whole);
  row.emplace_back("unfinished_reps", std::ssize(repetitions) - whole);
  row.emplace_back("rep_angle", repetitions.empty() ? OrderedJson() : repetitions[0]["angle"]);
  row.emplace_back("rep_seconds", whole == 0 ? OrderedJson() : OrderedJson(rounded(seconds / whole, 1e3)));
}

SummaryRow row_of(const OrderedJson& person, bool with_paths) {
  const auto field = [](const OrderedJson& object, const std::string& key) {
    return object.contains(key) ? object[key] : OrderedJson();
  };
  SummaryRow row{{"file", person["file"]}, {"person", person["id"]}};
  for (const char* key : {"name", "frames", "start", "end", "placed_joints"}) row.emplace_back(key, field(person, key));
  add_repetitions(row, person["reps"]);
  for (size_t angle = 0; angle < angle_count; ++angle) {
    const std::string name = angle_name(angle);
    const OrderedJson extent = field(person["angles"], name);
    for (const char* key : {"min", "max", "range"}) row.emplace_back(name + "_" + key, field(extent, key));
    row.emplace_back(name + "_note", field(extent, "oblique") == true ? "oblique" : "");
  }
  for (const std::string& joint : with_paths ? main_joints() : std::vector<std::string>()) {
    for (const char* key : {"distance", "rise", "top_speed"})
      row.emplace_back(joint + "_" + key, field(field(field(person, "paths"), joint), key));
  }
  if (with_paths) row.emplace_back("unit", field(person, "unit"));
  return row;
}

class SummaryWriter final : public Writer {
 public:
  SummaryWriter(const fs::path& path, Header header) : file_(path), header_(std::move(header)) {}

  void write(const Result& result) override { end_ = just_after(result.frame.time); }

  std::string finish(Ending ending) override {
    header_.period.end = end_;
    file_.write(summary_table(summarise_motion(header_, header_.source.name)));
    return file_.commit(ending);
  }

 private:
  OutputFile file_;
  Header header_;
  double end_ = 0;
};

}  // namespace

const std::vector<std::string>& main_joints() {
  static const std::vector<std::string> joints{"nose",      "left_wrist", "right_wrist", "left_hip",
                                               "right_hip", "left_ankle", "right_ankle"};
  return joints;
}

OrderedJson summarise_motion(const Header& header, const std::string& file) {
  OrderedJson people = OrderedJson::array();
  const Ruler ruler(header.measuring.scale, header.source.size);
  for (const auto& [id, all] : *header.motion) {
    const std::span<const Sample> samples = samples_within(all, header.period);
    if (samples.empty()) continue;
    const RangeOfMotion range = range_of_motion(samples, header.measuring.counting);
    OrderedJson& person = people.emplace_back(OrderedJson{{"file", file},
                                                          {"id", id},
                                                          {"frames", samples.size()},
                                                          {"start", samples.front().time},
                                                          {"end", samples.back().time},
                                                          {"placed_joints", count_placed(samples)},
                                                          {"angles", angles_json(range)},
                                                          {"reps", repetitions_json(range.repetitions)}});
    if (header.names.contains(id)) person["name"] = header.names.at(id);
    if (ruler.in_metres) person.update({{"unit", ruler.unit()}, {"paths", paths_json(all, header.period, ruler)}});
  }
  return people;
}

std::string summary_table(const OrderedJson& people) {
  const bool with_paths =
      std::ranges::any_of(people, [](const OrderedJson& person) { return person.contains("paths"); });
  const OrderedJson nobody{{"file", ""}, {"id", 0}, {"reps", OrderedJson::array()}, {"angles", {}}};
  std::vector<std::string> cells;
  for (const auto& [heading, value] : row_of(nobody, with_paths)) cells.push_back(heading);
  // Without a byte order mark, Excel reads UTF-8 in the system's old code page.
  std::string table = "\xEF\xBB\xBF" + join(cells, ",") + "\n";
  for (const OrderedJson& person : people) {
    cells.clear();
    for (const auto& [heading, value] : row_of(person, with_paths)) {
      if (value.is_string())
        cells.push_back(text_cell(value));
      else
        cells.push_back(value.is_number() && std::isfinite(value.get<double>()) ? to_text(value) : "");
    }
    table += join(cells, ",") + "\n";
  }
  return table;
}

Format summary_format() {
  return {.name = "summary",
          .extensions = {".csv"},
          .title = "Summary of each person",
          .one_lane = true,
          .open = make_writer<SummaryWriter>,
          .by_name_only = true,
          .looks_ahead = true,
          .only_joints = true};
}

}  // namespace posescope
