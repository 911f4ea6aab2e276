#include "base/error.h"
#include "base/json.h"
#include "commands.h"
#include "console.h"
#include "offline/conversion.h"
#include "render/curves.h"

namespace posescope::app {
namespace {

OrderedJson to_json(std::span<const AngleSample> samples, const RangeOfMotion& range, const Names& names) {
  const int id = samples[0].id;
  OrderedJson person{{"id", id},
                     {"frames", samples.size()},
                     {"start", samples.front().time},
                     {"end", samples.back().time},
                     {"angles", OrderedJson::object()},
                     {"reps", OrderedJson::array()}};
  if (names.contains(id)) person["name"] = names.at(id);
  for (size_t angle = 0; const Extent extent : range.extents) {
    const std::string name = angle_name(angle++);
    if (extent.empty()) continue;
    person["angles"][name] = {{"min", rounded(extent.least, 10)},
                              {"max", rounded(extent.most, 10)},
                              {"range", rounded(extent.most - extent.least, 10)}};
  }
  for (const Repetition& one : range.repetitions) {
    person["reps"].push_back({{"start", one.start.time},
                              {"end", one.end.time},
                              {"start_frame", one.start.frame},
                              {"end_frame", one.end.frame},
                              {"angle", angle_name(range.counted)},
                              {"extreme", rounded(one.turn.degrees[range.counted], 10)},
                              {"unfinished", !one.finished}});
  }
  return person;
}

void print(const OrderedJson& person, const RangeOfMotion& range) {
  const auto number = [](const OrderedJson& value, int decimals) {
    return fmt::format("{:.{}f}", value.get<double>(), decimals);
  };
  fmt::print("id {}{}: {} frames, from {} to {} s; {}\n\n", person["id"].get<int>(),
             person.contains("name") ? " " + to_text(person["name"]) : "", person["frames"].get<int64_t>(),
             number(person["start"], 3), number(person["end"], 3), describe_repetitions(range).toStdString());
  std::vector<std::vector<std::string>> rows{{"angle", "least", "greatest", "range"}};
  for (const auto& angle : person["angles"].items()) {
    const OrderedJson& extent = angle.value();
    rows.push_back({angle.key(), number(extent["min"], 1), number(extent["max"], 1), number(extent["range"], 1)});
  }
  print_table(rows);
  fmt::print("\n");
  if (range.repetitions.empty()) return;
  rows = {{"repetition", "start", "end", angle_name(range.counted), "note"}};
  for (const OrderedJson& one : person["reps"]) {
    rows.push_back({std::to_string(rows.size()), number(one["start"], 3), number(one["end"], 3),
                    number(one["extreme"], 1), one["unfinished"] ? "unfinished" : ""});
  }
  print_table(rows);
  fmt::print("\n");
}

}  // namespace

int summarise(const std::string& results, const Excerpt& excerpt, bool json) {
  check_period(excerpt.period);
  const auto result_file =
      with_hint("summary takes the .jsonl that posescope run writes", [&] { return ResultFile::open(results, warn); });
  const Motion motion = motion_of(*result_file, excerpt, show_progress);
  clear_status();
  if (excerpt.person && motion.empty()) fail("{}: nobody has id {}", results, *excerpt.person);
  OrderedJson people = OrderedJson::array();
  for (const auto& [id, samples] : motion) {
    const RangeOfMotion range = range_of_motion(samples);
    people.push_back(to_json(samples, range, result_file->header.names));
    if (!json) print(people.back(), range);
  }
  if (json)
    fmt::print("{}\n", to_text({{"people", people}}));
  else if (motion.empty())
    fmt::print("Nobody was seen\n");
  else
    fmt::print("{}\n", angles_note.toStdString());
  return success;
}

}  // namespace posescope::app
