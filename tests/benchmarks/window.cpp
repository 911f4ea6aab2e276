// Measures the real window, and prints JSON. It analyses a video and exports from it, plays a 720p stream of one
// person, sets lanes side by side against the same lanes alone, and switches parts at random. Usage: window_benchmark
// VIDEO [SECONDS] [MODEL]
#include <QApplication>
#include <ctime>
#include <fstream>
#include <opencv2/imgproc.hpp>
#include <unistd.h>

#include "base/json.h"
#include "base/machine.h"
#include "base/text.h"
#include "media/libraries.h"
#include "server.h"
#include "support.h"
#include "window/main_window.h"

using namespace posescope;

namespace {

double cpu_ms(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return 1e3 * static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e6;
}

double resident_mb() {
  double size = 0, pages = 0;
  std::ifstream("/proc/self/statm") >> size >> pages;
  return pages * getpagesize() / 1e6;
}

void run_for(double seconds) {
  QEventLoop loop;
  QTimer::singleShot(static_cast<int>(1e3 * seconds), &loop, &QEventLoop::quit);
  loop.exec();
}

/// Forwards and then backwards, so that the loop has no jump.
std::vector<cv::Mat> one_person() {
  std::vector<cv::Mat> pictures;
  for (const auto demo = open_source("demo", {}); pictures.size() < 30;)
    cv::resize(demo->read()->image(cv::Rect(160, 0, 960, 540)), pictures.emplace_back(), {1280, 720});
  const std::vector<cv::Mat> backwards(pictures.rbegin(), pictures.rend());
  pictures.insert(pictures.end(), backwards.begin(), backwards.end());
  return pictures;
}

OrderedJson play_stream(MainWindow& window, double seconds) {
  const std::atomic<bool> stalled = false;
  const test::Server camera(test::mjpeg_camera(one_person(), stalled));
  window.open(SourceSpec(camera.url()));
  run_for(std::clamp(seconds / 10, 3.0, 60.0));

  const SessionView before = window.session().view();
  const double gui_before = cpu_ms(CLOCK_THREAD_CPUTIME_ID), memory_before = resident_mb();
  run_for(seconds);
  const SessionView after = window.session().view();
  const auto frames = static_cast<double>(after.delivered - before.delivered);
  OrderedJson report{{"stream_fps", rounded(frames / seconds, 10)},
                     {"gui_ms_per_frame", rounded((cpu_ms(CLOCK_THREAD_CPUTIME_ID) - gui_before) / frames, 100)},
                     {"resident_mb", {std::round(memory_before), std::round(resident_mb())}}};
  for (size_t i = 0; i < after.lanes.size(); ++i) {
    report["lane_fps"].push_back(rounded(
        (frames - static_cast<double>(after.lanes[i].latency.dropped - before.lanes[i].latency.dropped)) / seconds,
        10));
  }

  return report;
}

double mean(const std::vector<double>& values) { return cv::mean(values)[0]; }

/// Returns the mean time of a frame as `bench` takes it, with nothing else running.
double bench_ms(const LaneSpec& spec, const std::string& source) {
  const test::Folder folder;
  const test::Outcome outcome =
      test::shell(folder, fmt::format("posescope bench '{}' -m '{}' -b {} --frames 200 --samples s.csv", source,
                                      spec.model.text, spec.backend));
  if (outcome.status != 0) throw Error(outcome.err);
  std::vector<double> frames;
  for (const std::string& line : split(test::contents(folder / "s.csv"), '\n')) {
    if (const std::optional<double> ms = parse_number(split(line, ',').back())) frames.push_back(*ms);
  }
  return mean(frames);
}

/// Returns each lane's frame times in a window of its own, once the first seconds have passed.
std::vector<std::vector<double>> side_by_side(const std::vector<LaneSpec>& lanes, const std::string& source) {
  MainWindow window({}, {.lanes = lanes}, false);
  window.show();
  window.open(SourceSpec(source));
  run_for(1.5);
  const double start = steady_seconds();
  run_for(6.5);
  std::vector<std::vector<double>> times;
  for (const LaneView& lane : window.session().view().lanes) {
    times.emplace_back();
    for (const LatencyLog::Sample& sample : lane.latency.samples()) {
      if (sample.time > start) times.back().push_back(sample.ms.total);
    }
  }
  return times;
}

/// Returns the medians of some rounds, in each of which `bench` and the windows take turns.
OrderedJson fairness(const ModelSpec& model, const std::string& source) {
  const LaneSpec cpu{model, "cpu"}, reference{model, "reference"};
  std::map<std::string, std::vector<double>> rounds;
  for (int round = 0; round < 3; ++round) {
    const double bench = rounds["bench_ms"].emplace_back(bench_ms(cpu, source));
    const auto twins = side_by_side({cpu, cpu}, source);
    rounds["second_frames_over_first"].push_back(static_cast<double>(twins[1].size()) /
                                                 static_cast<double>(twins[0].size()));
    rounds["first_over_bench"].push_back(mean(twins[0]) / bench);
    rounds["second_over_bench"].push_back(mean(twins[1]) / bench);
    rounds["before_reference_over_bench"].push_back(mean(side_by_side({cpu, reference}, source)[0]) / bench);
    rounds["after_reference_over_bench"].push_back(mean(side_by_side({reference, cpu}, source)[1]) / bench);
  }
  OrderedJson report;
  for (const auto& [name, values] : rounds) report[name] = rounded(percentiles(values).p50, 100);
  return report;
}

/// Returns how long Study takes to analyse a video while it plays, over the video's length.
double analyse_while_playing(MainWindow& window, const SourceSpec& video) {
  const Document& document = window.document();
  const std::shared_ptr<Analysis> before = document.analysis();
  const double start = steady_seconds();
  window.state().set_workspace(Workspace::study);
  window.open(video);
  while (!document.has_analysis() || document.analysis() == before || document.busy()) run_for(0.02);
  window.state().set_workspace(Workspace::lanes);
  const SourceInfo& source = document.analysis()->subject.info;
  return rounded((steady_seconds() - start) * source.fps / static_cast<double>(source.frames), 100);
}

/// Times the export of the last frame and of the whole clip, for the first lane alone and for both.
OrderedJson export_seconds(MainWindow& window) {
  const test::Folder folder;
  const TrackTable& tracks = window.document().tracks();
  const Period last_frame{tracks.reached()};
  OrderedJson report;
  for (const bool first_lane_only : {true, false}) {
    for (const Period period : {last_frame, Period()}) {
      const ExportRequest request{ExportSubject::of(window.session().view(), window.document().analysis()),
                                  {folder / "a.csv", "csv"},
                                  data_formats(),
                                  {period},
                                  first_lane_only ? std::optional<size_t>(0) : std::nullopt};
      const double start = steady_seconds();
      export_results(window.session().engine, request, ignore_progress, ignore_warning, {});
      report[first_lane_only ? "first_lane" : "both_lanes"][period == Period() ? "whole" : "last_frame"] =
          rounded(steady_seconds() - start, 1000);
    }
  }
  return report;
}

/// Returns the most memory that is in use while parts are switched, now quickly and now slowly.
double peak_mb_while_switching_parts(MainWindow& window) {
  const ViewState& state = window.state();
  const std::array switches{state.hands, state.face, state.world, state.mask};
  test::Random random;
  double peak = 0;
  for (int press = 0; press < 60; ++press) {
    switches.at(random.between(0, 3))->toggle();
    for (int64_t ticks = random.between(1, 40); ticks > 0; --ticks) {
      run_for(0.02);
      peak = std::max(peak, resident_mb());
    }
  }
  return std::round(peak);
}

}  // namespace

int main(int count, char** arguments) {
  if (count < 2) {
    std::fputs("Usage: window_benchmark VIDEO [SECONDS] [MODEL]\n", stderr);
    return 2;
  }
  configure_media_libraries();
  share_memory_pools();
  const SourceSpec video(arguments[1]);
  const double seconds = count > 2 ? std::stod(arguments[2]) : 10;
  const ModelSpec model(count > 3 ? arguments[3] : "blazepose");
  if (qEnvironmentVariableIsEmpty("DISPLAY")) qputenv("QT_QPA_PLATFORM", "offscreen");
  const QApplication application(count, arguments);
  OrderedJson report{{"file", fairness(model, fs::absolute(video.path))}};
  {
    const std::atomic<bool> stalled = false;
    const test::Server camera(test::mjpeg_camera(one_person(), stalled));
    report["stream"] = fairness(model, camera.url());
  }
  MainWindow window({}, Settings(), false);
  window.show();
  Player& player = window.session().player();

  report["analysis_over_length"] = analyse_while_playing(window, video);
  player.set_playing(false);
  run_for(1);
  const double paused_before = cpu_ms(CLOCK_PROCESS_CPUTIME_ID);
  run_for(2);
  report["paused_cpu_percent"] = rounded((cpu_ms(CLOCK_PROCESS_CPUTIME_ID) - paused_before) / 20, 100);
  report["export_seconds"] = export_seconds(window);
  report.update(play_stream(window, seconds));
  report["demo_analysis_over_length"] = analyse_while_playing(window, "demo");
  report["peak_mb_switching_parts"] = peak_mb_while_switching_parts(window);
  std::puts(to_text(report).c_str());
}
