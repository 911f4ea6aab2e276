#include "base/error.h"
#include "base/text.h"
#include "commands.h"
#include "console.h"
#include "offline/conversion.h"
#include "render/measurements.h"
#include "results/formats/motion_summary.h"

namespace posescope::app {
namespace {

std::string thousandths(double value) { return fmt::format("{:.3f}", value); }
std::string degrees(double value) { return fmt::format("{:.1f}", rounded(value, 10)); }

void print_rows(const Rows& rows) {
  if (rows.size() == 1) return;
  print_table(rows);
  print_out("\n");
}

void print_person(const PersonSummary& person) {
  const RangeOfMotion& range = person.range;
  print_out("id {}{}: {} frames, from {:.3f} to {:.3f} s; {}{}\n\n", person.id,
            person.name ? " " + without_controls(to_text(*person.name)) : "", person.frames, person.start, person.end,
            describe_counts(range).toStdString(),
            person.placed_joints == 0 ? "" : fmt::format("; joints placed by hand: {}", person.placed_joints));

  Rows rows{{"angle", "least", "greatest", "range", "seen", "note"}};
  for (size_t angle = 0; angle < angle_count; ++angle) {
    if (range.frames_seen[angle] == 0) continue;
    const auto [least, most] = range.range(angle);
    const std::string seen = share_text(range.seen(angle)).toStdString();
    if (range.range(angle).empty()) {
      rows.push_back({angle_name(angle), "", "", "", seen, "seen too little for a range"});
      continue;
    }
    const std::string oblique = fmt::format("oblique, by about {}°", std::lround(range.out_of_plane[angle]));
    rows.push_back({angle_name(angle), degrees(least), degrees(most), degrees(most - least), seen,
                    range.is_oblique(angle) ? oblique : ""});
  }
  print_rows(rows);

  rows = {{"repetition", "start", "effort", "end", angle_name(range.repetitions.angle), "note"}};
  for (int whole = 0; const Repetition& one : range.repetitions.all) {
    rows.push_back({one.finished ? std::to_string(++whole) : "", thousandths(one.start.time),
                    thousandths(one.effort.time), thousandths(one.end.time), degrees(one.extreme),
                    one.finished ? "" : "unfinished"});
  }
  print_rows(rows);

  rows = {{"jump", "take-off", "landing", "flight, s", "height, m"}};
  for (const Jump& jump : range.jumps) {
    rows.push_back({std::to_string(rows.size()), thousandths(jump.takeoff), thousandths(jump.landing),
                    thousandths(jump.flight()), thousandths(jump.height())});
  }
  print_rows(rows);

  rows = {{"joint", "time, s", "distance, m", "path, m", "rise, m", "top speed, m/s"}};
  for (const Joint joint : main_joints) {
    if (const Travel* path = person.path(joint))
      rows.push_back({name_of(joint), thousandths(path->time), thousandths(path->distance), thousandths(path->length),
                      thousandths(path->rise), thousandths(path->top_speed)});
  }
  print_rows(rows);
}

void print_people(const Header& header, const std::vector<PersonSummary>& people) {
  if (people.empty()) return print_out("Nobody was seen\n");
  std::ranges::for_each(people, print_person);
  const AngleKind kind = people[0].range.kind;
  print_out("{}\n", angles_note(kind, false).toStdString());
  for (const PersonSummary& person : people) {
    if (person.range.kind != kind) print_out("Those of id {} are {}.\n", person.id, where_measured(person.range.kind));
  }
  bool has_oblique = false;
  for (const PersonSummary& person : people) {
    for (size_t angle = 0; angle < angle_count; ++angle) has_oblique |= person.range.is_oblique(angle);
  }
  if (has_oblique) print_out("{}\n", oblique_note.toStdString());
  if (header.source.slow_motion != SlowMotion()) print_out("Times are {}.\n", describe_slow_motion(header.source));
  if (header.measuring.scale) print_out("The scale is {}. {}\n", describe_scale(*header.measuring.scale), metres_note);
}

std::vector<PersonSummary> summarise_file(const std::string& path, const SummaryOptions& options) {
  const auto result_file = with_hint("summary takes the .jsonl that posescope run writes",
                                     [&] { return ResultFile::open(path, warn, options.capture_rate); });
  Header header = options.excerpt.of(result_file->header);
  add_motion(header, *result_file, options.excerpt, show_progress, warn);
  clear_status();
  std::vector<PersonSummary> people = summarise_motion(header, path);
  if (options.excerpt.person && people.empty()) fail("{}: nobody has id {}", path, *options.excerpt.person);
  if (options.csv && people.empty()) warn(path + ": nobody was seen, so it has no row");
  if (options.json || options.csv) return people;
  if (options.files.size() > 1)
    print_out("{}# {}\n\n", &path == options.files.data() ? "" : "\n", without_controls(path));
  print_people(header, people);
  return people;
}

}  // namespace

int summarise(const SummaryOptions& options) {
  check_period(options.excerpt.period);
  std::vector<PersonSummary> people;
  size_t done = 0;
  for (const std::string& path : options.files) {
    try {
      std::ranges::move(summarise_file(path, options), std::back_inserter(people));
      ++done;
    } catch (const std::exception& error) {
      if (options.files.size() == 1) throw;
      say(std::string("posescope: ") + error.what());
    }
  }
  OrderedJson list = OrderedJson::array();
  for (const PersonSummary& person : people) list.push_back(person.json());
  if (options.json) print_out("{}\n", to_text({{"people", list}}));
  if (options.csv) print_out("{}", summary_table(people));
  if (done < options.files.size()) fail("only {} of {} files were summarised", done, options.files.size());
  return success;
}

}  // namespace posescope::app
