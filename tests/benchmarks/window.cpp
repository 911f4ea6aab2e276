// Measures the real window with its default lanes, and prints JSON. It plays a 720p stream of one person, then a video
// while that is analysed, exports from it, and switches parts at random.
// Usage: window_benchmark VIDEO [SECONDS]
#include <QApplication>
#include <ctime>
#include <fstream>
#include <opencv2/imgproc.hpp>
#include <unistd.h>

#include "base/json.h"
#include "base/machine.h"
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

/// Returns the first lane's figures since a moment.
OrderedJson first_lane_since(MainWindow& window, double start) {
  const LatencyLog log = window.session().view().lanes[0].latency;
  LatencyLog recent;
  for (const LatencyLog::Sample& sample : log.samples()) {
    if (sample.time > start) recent.add(sample);
  }
  return {{"network_ms", rounded(recent.network().p50, 100)}, {"fps", rounded(recent.frames_per_second(), 10)}};
}

OrderedJson analyse_while_playing(MainWindow& window, const SourceSpec& video) {
  const Document& document = window.document();
  const std::shared_ptr<Analysis> before = document.analysis();
  const double start = steady_seconds();
  window.open(video);
  while (!document.has_analysis() || document.analysis() == before || document.busy()) run_for(0.02);
  const double done = steady_seconds();
  const SourceInfo& source = document.analysis()->subject.info;
  OrderedJson report{
      {"time_over_length", rounded((done - start) * source.fps / static_cast<double>(source.frames), 100)},
      {"meanwhile", first_lane_since(window, start)}};
  run_for(4);
  report["afterwards"] = first_lane_since(window, done);
  return report;
}

/// Times the export of the last frame and of the whole clip, for the first lane alone and for both.
OrderedJson export_seconds(MainWindow& window) {
  const test::Folder folder;
  const TrackTable& tracks = window.document().tracks();
  const Period last_frame{tracks.reached()};
  OrderedJson report;
  for (const bool first_lane_only : {true, false}) {
    for (const Period period : {last_frame, Period()}) {
      const ExportRequest request{ExportSubject::of(window.session().view()),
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
    std::fputs("Usage: window_benchmark VIDEO [SECONDS]\n", stderr);
    return 2;
  }
  configure_media_libraries();
  share_memory_pools();
  const SourceSpec video(arguments[1]);
  const double seconds = count > 2 ? std::stod(arguments[2]) : 10;
  if (qEnvironmentVariableIsEmpty("DISPLAY")) qputenv("QT_QPA_PLATFORM", "offscreen");
  const QApplication application(count, arguments);
  MainWindow window({}, Settings(), false);
  window.show();
  Player& player = window.session().player();

  // The video comes first, so that its time includes the loading of the lanes.
  OrderedJson report{{"video", analyse_while_playing(window, video)}};
  player.set_playing(false);
  run_for(1);
  const double paused_before = cpu_ms(CLOCK_PROCESS_CPUTIME_ID);
  run_for(2);
  report["paused_cpu_percent"] = rounded((cpu_ms(CLOCK_PROCESS_CPUTIME_ID) - paused_before) / 20, 100);
  report["export_seconds"] = export_seconds(window);
  report.update(play_stream(window, seconds));
  report["demo"] = analyse_while_playing(window, "demo");
  report["peak_mb_switching_parts"] = peak_mb_while_switching_parts(window);
  std::puts(to_text(report).c_str());
}
