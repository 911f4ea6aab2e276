// Plays a 720p stream of one person into the real window, with two BlazePose lanes and heatmaps, and then the demo
// clip. Prints JSON.
// Usage: window_benchmark [SECONDS]
#include <QApplication>
#include <ctime>
#include <fstream>
#include <opencv2/imgproc.hpp>
#include <unistd.h>

#include "base/json.h"
#include "media/libraries.h"
#include "server.h"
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

}  // namespace

int main(int count, char** arguments) {
  configure_media_libraries();
  const double seconds = count > 1 ? std::stod(arguments[1]) : 10;
  if (qEnvironmentVariableIsEmpty("DISPLAY")) qputenv("QT_QPA_PLATFORM", "offscreen");
  const QApplication application(count, arguments);
  const std::atomic<bool> stalled = false;
  std::optional<test::Server> camera(test::mjpeg_camera(one_person(), stalled));
  MainWindow window({}, Settings(), false);
  window.open(SourceSpec(camera->url()));
  window.show();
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

  window.open("demo");
  run_for(1);
  camera.reset();  // or its polling would count as the window's
  // The same stretch of the demo clip, while it is analysed and afterwards.
  for (const char* phase : {"analysing", "analysed"}) {
    Player& player = window.session().player();
    player.seek(0);
    player.set_playing(true);
    run_for(4);
    player.set_playing(false);
    const LatencyLog log = window.session().view().lanes[0].latency;
    LatencyLog recent;
    for (const LatencyLog::Sample& sample : log.samples()) {
      if (sample.time > log.samples().back().time - 4) recent.add(sample);
    }
    report[phase] = {{"network_ms", rounded(recent.network().p50, 100)},
                     {"fps", rounded(static_cast<double>(recent.samples().size()) / 4, 10)},
                     {"frames_analysed", window.document().status().frames}};
    while (window.document().busy()) run_for(0.2);
    run_for(2);
  }
  const double paused_before = cpu_ms(CLOCK_PROCESS_CPUTIME_ID);
  run_for(2);
  report["paused_cpu_percent"] = rounded((cpu_ms(CLOCK_PROCESS_CPUTIME_ID) - paused_before) / 20, 100);
  std::puts(to_text(report).c_str());
}
