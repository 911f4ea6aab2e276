#include <QApplication>
#include <QSocketNotifier>

#include "base/error.h"
#include "base/machine.h"
#include "base/output_file.h"
#include "base/text.h"
#include "commands.h"
#include "console.h"
#include "qt_arguments.h"
#include "window/main_window.h"

namespace posescope::app {
namespace {

bool has_display() {
#ifdef __APPLE__
  return true;
#else
  return !(environment("DISPLAY") + environment("WAYLAND_DISPLAY") + environment("QT_QPA_PLATFORM")).empty();
#endif
}

QSize parse_size(const std::string& text) {
  const std::vector<std::string> parts = split(text, 'x');
  const double width = parse_number(parts[0]).value_or(0), height = parse_number(parts.back()).value_or(0);
  if (parts.size() != 2 || std::min(width, height) < 200 || std::max(width, height) > 8192)
    fail("--size takes WIDTHxHEIGHT from 200 to 8192, not '{}'", text);
  return QSizeF(width, height).toSize();
}

/// With no desktop to scale it, a picture of 4K would have tiny text. Returns the size in the scaled pixels.
QSize scale_for(QSize size) {
  const int zoom = std::min(size.width() / 1800, size.height() / 1000);
  if (zoom <= 1 || qEnvironmentVariableIsSet("QT_SCALE_FACTOR")) return size;
  qputenv("QT_SCALE_FACTOR", QByteArray::number(zoom));
  return {(size.width() + zoom - 1) / zoom, (size.height() + zoom - 1) / zoom};
}

LaunchFlags flags_of(const WindowOptions& options) {
  LaunchFlags flags{.smooth = options.smooth, .mask_style = options.mask, .privacy = options.privacy};
  if (!options.models.empty() || !options.backends.empty() || !options.detector.empty()) flags.lanes = options.lanes();
  Parts parts = Parts::named(options.parts);
  if (options.mask) parts.mask = true;
  if (parts != Parts()) flags.parts = parts;
  if (options.picture_angles) flags.picture_angles = true;
  if (options.clean) flags.clean_picture = true;
  if (!options.theme.empty()) flags.light_theme = options.theme == "light";

  if (flags.lanes.size() > most_lanes)
    fail("the window holds at most {} lanes, not {}", most_lanes, flags.lanes.size());
  for (const LaneSpec& lane : flags.lanes) {
    find_backend(lane.backend);
    find_detector(lane.detector);
  }
  return flags;
}

/// Returns the fault that a screenshot shows, or "".
std::string fault_in(const SessionView& view) {
  if (view.player.state == PlayerStatus::State::failed) return view.player.message;
  const auto failed = std::ranges::find(view.lanes, LaneView::State::failed, &LaneView::state);
  return failed != view.lanes.end() ? failed->message : "";
}

/// Saves the window at the last frame, and fails if it shows a fault.
void save_screenshot(MainWindow& window, const SourceSpec& source, const WindowOptions& options) {
  const fs::path path = options.screenshot;
  OutputFile file(path);
  window.step_through(source, options.frames > 0 ? options.frames : INT64_MAX, interrupt_token());
  const SessionView view = window.shown();
  check_outputs({{path.string(), "png"}}, all_formats({}), view.player.source, 1);
  file.write(encode_picture(path, window.screenshot()));
  file.commit();
  if (const std::string fault = fault_in(view); !fault.empty()) throw Error(fault);
}

}  // namespace

std::string report_for_the_window(const ReportRequest& request, const Progress& progress) {
  ReportOptions options;
  options.source = request.source.text;
  options.held = request.held;
  options.parts = request.pose.parts.names();
  options.max_people = request.pose.tracking.max_people;
  for (const Box& box : request.pose.tracking.boxes)
    options.boxes.push_back(fmt::format("{},{},{},{}", box.x, box.y, box.width, box.height));
  options.smooth = request.pose.smooth;
  options.engine = request.engine;
  options.progress = progress;
  options.output = request.output;
  options.privacy = request.privacy;
  return write_report(request.lanes, options).back();
}

int window(const WindowOptions& options) {
  share_memory_pools();
  if (!options.directory.empty()) fs::current_path(options.directory);
  const bool screenshot = !options.screenshot.empty();
  const SourceSpec source(options.source, options.capture_rate);
  LaunchFlags flags = flags_of(options);
  if (screenshot && !flags.privacy) flags.privacy = privacy_as_stored();
  const SessionOptions session{options.pose_options(), options.engine};
  if (screenshot && options.frames == 0 && source.is_camera_or_stream())
    fail("a screenshot of a camera or stream needs --frames");
  // A window that only shows this fault would block a script with a mistyped command.
  if (!screenshot && !options.source.empty() && !source.exists())
    fail("{}: No such file or command (see --help)", options.source);
  if (!screenshot && !has_display())
    fail("there is no display for the window; posescope run and --screenshot need none");

  QtArguments arguments(!has_display());
  QSize size = options.size.empty() ? QSize() : parse_size(options.size);
  if (!has_display() || environment("QT_QPA_PLATFORM") == "offscreen") size = scale_for(size);
  const QApplication application(arguments.count, arguments.words());
  QApplication::setApplicationVersion(POSESCOPE_VERSION);
  QApplication::setDesktopFileName("posescope");
  catch_interrupts();
  const bool remember = !screenshot;
  MainWindow window(session, overridden(remember ? load_settings() : Settings(), flags), remember);
  if (size.isValid() || screenshot) window.resize_for_this_launch(size.isValid() ? size : window.size());
  window.reporter().write = report_for_the_window;
  if (options.study) window.state().set_workspace(Workspace::study);
  if (options.present || options.clean) window.state().set_workspace(Workspace::present);
  if (!options.osc.empty()) window.osc().start(options.osc);
  SourceSpec opened = source;
  if (options.source.empty()) opened = screenshot && options.frames == 0 ? "demo" : SourceMenu::usual_source();
  if (!screenshot) window.open(opened);
  window.show();
  if (screenshot) {
    save_screenshot(window, opened, options);
    return success;
  }

  // A signal handler can't call Qt, so it writes to a pipe that Qt watches.
  const QSocketNotifier interrupt(interrupt_descriptor(), QSocketNotifier::Read);
  QObject::connect(&interrupt, &QSocketNotifier::activated, &window, [] { QApplication::exit(); });
  QTimer frame_limit;
  QObject::connect(&frame_limit, &QTimer::timeout, &window, [&] {
    if (window.session().view().delivered >= options.frames) window.close();
  });
  if (options.frames > 0) frame_limit.start(20);
  return QApplication::exec();
}

}  // namespace posescope::app
