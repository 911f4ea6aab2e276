#include "results/formats/motion_summary.h"

#include "base/text.h"
#include "results/formats/formats.h"

namespace posescope {
namespace {

OrderedJson angles_json(const RangeOfMotion& range) {
  OrderedJson angles = OrderedJson::object();
  for (size_t angle = 0; angle < angle_count; ++angle) {
    if (range.frames_seen[angle] == 0) continue;
    const Extent extent = range.range(angle);  // An empty one is infinite, which JSON writes as null.
    angles[angle_name(angle)] = {{"min", rounded(extent.least, 10)},
                                 {"max", rounded(extent.most, 10)},
                                 {"range", rounded(extent.most - extent.least, 10)},
                                 {"seen", rounded(range.seen(angle), 1e3)},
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

OrderedJson jumps_json(const std::vector<Jump>& jumps) {
  OrderedJson list = OrderedJson::array();
  for (const Jump& jump : jumps) {
    list.push_back({{"takeoff", rounded(jump.takeoff, 1e3)},
                    {"landing", rounded(jump.landing, 1e3)},
                    {"flight", rounded(jump.flight(), 1e3)},
                    {"height", rounded(jump.height(), 1e3)}});
  }
  return list;
}

/// A row holds each column's heading and cell. Every row of a table has the same headings.
struct SummaryRow {
  std::vector<std::string> headings, cells;

  void text(const std::string& heading, const std::string& cell) {
    headings.push_back(heading);
    cells.push_back(text_cell(cell));
  }
  /// A number that is not finite leaves its cell empty.
  template <class Number>
  void number(const std::string& heading, Number value) {
    headings.push_back(heading);
    cells.push_back(std::isfinite(value) ? to_text(value) : "");
  }
};

void add_repetitions(SummaryRow& row, const Repetitions& repetitions) {
  double seconds = 0;
  for (const Repetition& one : repetitions.all) seconds += one.finished ? one.end.time - one.start.time : 0;
  const int64_t whole = std::ranges::count(repetitions.all, true, &Repetition::finished);
  row.number("reps", whole);
  row.number("unfinished_reps", std::ssize(repetitions.all) - whole);
  row.text("rep_angle", repetitions.all.empty() ? "" : angle_name(repetitions.angle));
  row.number("rep_seconds", rounded(seconds / static_cast<double>(whole), 1e3));
}

void add_paths(SummaryRow& row, const PersonSummary& person) {
  for (const Joint joint : main_joints) {
    const Travel travel = person.path(joint) != nullptr ? *person.path(joint) : Travel{NAN, NAN, NAN, NAN, NAN};
    row.number(name_of(joint) + "_distance", travel.distance);
    row.number(name_of(joint) + "_rise", travel.rise);
    row.number(name_of(joint) + "_top_speed", travel.top_speed);
  }
  row.text("unit", person.in_metres ? "m" : "");
}

void add_rate_and_jumps(SummaryRow& row, const RangeOfMotion& range) {
  row.number("rate", range.rate ? rounded(range.rate->per_minute, 10) : NAN);
  row.text("rate_of", range.rate ? range.rate->unit() : "");
  const auto highest = std::ranges::max_element(range.jumps, {}, &Jump::flight);
  row.number("jumps", range.jumps.size());
  row.number("best_flight", range.jumps.empty() ? NAN : rounded(highest->flight(), 1e3));
  row.number("best_height", range.jumps.empty() ? NAN : rounded(highest->height(), 1e3));
}

SummaryRow row_of(const PersonSummary& person, bool with_paths) {
  SummaryRow row;
  row.text("file", person.file);
  row.number("person", person.id);
  row.text("name", person.name.value_or(""));
  row.number("frames", person.frames);
  row.number("start", person.start);
  row.number("end", person.end);
  row.number("placed_joints", person.placed_joints);
  add_repetitions(row, person.range.repetitions);
  for (size_t angle = 0; angle < angle_count; ++angle) {
    const auto [least, most] = person.range.range(angle);
    row.number(angle_name(angle) + "_min", rounded(least, 10));
    row.number(angle_name(angle) + "_max", rounded(most, 10));
    row.number(angle_name(angle) + "_range", rounded(most - least, 10));
    row.text(angle_name(angle) + "_note", person.range.is_oblique(angle) ? "oblique" : "");
  }
  if (with_paths) add_paths(row, person);
  row.text("measured_in", name_of(person.range.kind));
  add_rate_and_jumps(row, person.range);
  for (size_t angle = 0; angle < angle_count; ++angle)
    row.number(angle_name(angle) + "_seen", rounded(person.range.seen(angle), 1e3));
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

const Travel* PersonSummary::path(Joint joint) const {
  const auto found = std::ranges::find(paths, name_of(joint), &std::pair<std::string, Travel>::first);
  return found != paths.end() ? &found->second : nullptr;
}

OrderedJson PersonSummary::json() const {
  OrderedJson json{{"file", file},
                   {"id", id},
                   {"frames", frames},
                   {"start", start},
                   {"end", end},
                   {"placed_joints", placed_joints},
                   {"measured_in", name_of(range.kind)},
                   {"angles", angles_json(range)},
                   {"reps", repetitions_json(range.repetitions)},
                   {"jumps", jumps_json(range.jumps)}};
  if (range.rate) json.update({{"rate", rounded(range.rate->per_minute, 10)}, {"rate_of", range.rate->unit()}});
  if (name) json["name"] = *name;
  if (in_metres) json.update({{"unit", "m"}, {"paths", OrderedJson::object()}});
  for (const auto& [joint, travel] : paths) {
    const auto& [time, distance, length, rise, top_speed] = travel;
    json["paths"][joint] = {
        {"time", time}, {"distance", distance}, {"length", length}, {"rise", rise}, {"top_speed", top_speed}};
  }
  return json;
}

std::vector<PersonSummary> summarise_motion(const Header& header, const std::string& file) {
  std::vector<PersonSummary> people;
  const Ruler ruler(header.measuring.scale, header.source.size);
  for (const auto& [id, all] : *header.motion) {
    const std::span<const Sample> samples = samples_within(all, header.period);
    if (samples.empty()) continue;
    people.push_back({file, id, samples.size(), samples.front().time, samples.back().time, count_placed(samples),
                      range_of_motion(samples, header.measuring.counting)});
    PersonSummary& person = people.back();
    if (header.names.contains(id)) person.name = header.names.at(id);
    person.in_metres = ruler.in_metres;
    if (!ruler.in_metres) continue;
    for (const std::string& joint : all[0].body->skeleton->joints) {
      std::optional<Travel> travel = travel_of(path_of(all, joint, ruler), header.period);
      if (!travel) continue;
      travel->time = rounded(travel->time, saved_resolution::time);
      for (double* value : {&travel->distance, &travel->length, &travel->rise, &travel->top_speed})
        *value = rounded(*value, 1e4);
      person.paths.emplace_back(joint, *travel);
    }
  }
  return people;
}

std::string summary_table(const std::vector<PersonSummary>& people) {
  const bool with_paths = std::ranges::any_of(people, &PersonSummary::in_metres);
  // Without a byte order mark, Excel reads UTF-8 in the system's old code page.
  std::string table = "\xEF\xBB\xBF" + join(row_of({}, with_paths).headings, ",") + "\n";
  for (const PersonSummary& person : people) table += join(row_of(person, with_paths).cells, ",") + "\n";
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
