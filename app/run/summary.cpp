#include "base/error.h"
#include "base/text.h"
#include "commands.h"
#include "console.h"
#include "offline/conversion.h"
#include "render/measurements.h"
#include "results/formats/motion_summary.h"

namespace posescope::app {
namespace {

std::string decimals(const OrderedJson& value, int count) { return fmt::format("{:.{}f}", value.get<double>(), count); }

void print_rows(const Rows& rows) {
  if (rows.size() == 1) return;
  print_table(rows);
  fmt::print("\n");
}

void print_person(const OrderedJson& person) {
  const OrderedJson& repetitions = person["reps"];
  const std::string counted = repetitions.empty() ? "" : repetitions[0]["angle"];
  const auto unfinished =
      std::ranges::count_if(repetitions, [](const OrderedJson& one) { return one["unfinished"] == true; });
  fmt::print("id {}{}: {} frames, from {} to {} s; {}{}\n\n", person["id"].get<int>(),
             person.contains("name") ? " " + without_controls(to_text(person["name"])) : "",
             person["frames"].get<int64_t>(), decimals(person["start"], 3), decimals(person["end"], 3),
             describe_repetitions(std::ssize(repetitions) - unfinished, unfinished, counted).toStdString(),
             person["placed_joints"] == 0 ? "" : "; joints placed by hand: " + to_text(person["placed_joints"]));

  Rows rows{{"angle", "least", "greatest", "range", "note"}};
  for (const auto& angle : person["angles"].items()) {
    const OrderedJson& extent = angle.value();
    rows.push_back({angle.key(), decimals(extent["min"], 1), decimals(extent["max"], 1), decimals(extent["range"], 1),
                    extent["oblique"] ? fmt::format("oblique, by about {}°", to_text(extent["out_of_plane"])) : ""});
  }
  print_rows(rows);

  rows = {{"repetition", "start", "effort", "end", counted, "note"}};
  for (int whole = 0; const OrderedJson& one : repetitions) {
    rows.push_back({one["unfinished"] ? "" : std::to_string(++whole), decimals(one["start"], 3),
                    decimals(one["time"], 3), decimals(one["end"], 3), decimals(one["extreme"], 1),
                    one["unfinished"] ? "unfinished" : ""});
  }
  print_rows(rows);

  rows = {{"joint", "time, s", "distance, m", "path, m", "rise, m", "top speed, m/s"}};
  for (const std::string& joint : main_joints()) {
    if (!person.contains("paths") || !person["paths"].contains(joint)) continue;
    std::vector<std::string>& row = rows.emplace_back(1, joint);
    for (const OrderedJson& figure : person["paths"][joint]) row.push_back(decimals(figure, 3));
  }
  print_rows(rows);
}

void print_people(const Header& header, const OrderedJson& people) {
  if (people.empty()) return fmt::print("Nobody was seen\n");
  std::ranges::for_each(people, print_person);
  fmt::print("{}\n", angles_note(false).toStdString());
  const auto has_oblique = [](const OrderedJson& person) {
    return std::ranges::any_of(person["angles"], [](const OrderedJson& angle) { return angle["oblique"] == true; });
  };
  if (std::ranges::any_of(people, has_oblique)) fmt::print("{}\n", oblique_note.toStdString());
  if (header.source.slow_motion != SlowMotion()) fmt::print("Times are {}.\n", describe_slow_motion(header.source));
  if (header.measuring.scale) fmt::print("The scale is {}. {}\n", describe_scale(*header.measuring.scale), metres_note);
}

OrderedJson summarise_file(const std::string& path, const SummaryOptions& options) {
  const auto result_file = with_hint("summary takes the .jsonl that posescope run writes",
                                     [&] { return ResultFile::open(path, warn, options.capture_rate); });
  Header header = options.excerpt.of(result_file->header);
  add_motion(header, *result_file, options.excerpt, show_progress, warn);
  clear_status();
  OrderedJson people = summarise_motion(header, path);
  if (options.excerpt.person && people.empty()) fail("{}: nobody has id {}", path, *options.excerpt.person);
  if (options.csv && people.empty()) warn(path + ": nobody was seen, so it has no row");
  if (options.json || options.csv) return people;
  if (options.files.size() > 1)
    fmt::print("{}# {}\n\n", &path == options.files.data() ? "" : "\n", without_controls(path));
  print_people(header, people);
  return people;
}

}  // namespace

int summarise(const SummaryOptions& options) {
  check_period(options.excerpt.period);
  OrderedJson people = OrderedJson::array();
  size_t done = 0;
  for (const std::string& path : options.files) {
    try {
      for (OrderedJson& person : summarise_file(path, options)) people.push_back(std::move(person));
      ++done;
    } catch (const std::exception& error) {
      if (options.files.size() == 1) throw;
      say(std::string("posescope: ") + error.what());
    }
  }
  if (options.json) fmt::print("{}\n", to_text({{"people", people}}));
  if (options.csv) fmt::print("{}", summary_table(people));
  if (done < options.files.size()) fail("only {} of {} files were summarised", done, options.files.size());
  return success;
}

}  // namespace posescope::app
