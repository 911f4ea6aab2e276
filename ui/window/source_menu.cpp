#include "window/source_menu.h"

#include <QFileDialog>
#include <QInputDialog>
#include <QSettings>

#include "base/limits.h"
#include "state/camera_settings.h"
#include "state/view_state.h"
#include "widgets/common/theme.h"
#include "window/message_box.h"

namespace posescope {
namespace {

constexpr int recent_files = 8;

}  // namespace

QString describe_mode(cv::Size size, double fps, const std::string& encoding) {
  QString text = QString("%1×%2").arg(size.width).arg(size.height);
  if (fps > 0) text += QString(" · %1 fps").arg(fps, 0, 'g', 4);
  return encoding.empty() ? text : text + " · " + qt(encoding);
}

SourceMenu::SourceMenu(Document& document, QWidget* parent) : QMenu("Open", parent), document_(document) {
  setToolTipsVisible(true);
  const auto add = [&](const QString& text, const char* shortcut, const QString& tip,
                       const std::function<QString()>& ask) {
    QAction* action = make_action(this, text, QKeySequence(shortcut), tip);
    addAction(action);
    connect(action, &QAction::triggered, this, [this, ask] {
      if (const QString name = ask(); !name.isEmpty()) open(SourceSpec(name.toStdString()));
    });
  };
  add("Open file…", "Ctrl+O", "Open a video, a picture, or .jsonl results to replay",
      [parent] { return QFileDialog::getOpenFileName(parent, "Open a video, picture or result file"); });
  add("Open folder…", "Ctrl+Shift+O", "Open a folder of pictures",
      [parent] { return QFileDialog::getExistingDirectory(parent, "Open a folder of pictures"); });
  add("Open stream…", "Ctrl+U", "Open an RTSP or HTTP stream",
      [parent] { return QInputDialog::getText(parent, "Open a stream", "URL:").trimmed(); });
  add("Demo clip", "Ctrl+D", "Play the bundled clip", [] { return "demo"; });
  cameras_ = addMenu("Camera");
  recent_ = addMenu("Recent");
  addSeparator();
  QAction* rate = make_action(this, "Slow motion…", QKeySequence("Shift+R"),
                              "Give the rate at which the video was filmed, so that its times are real seconds");
  addAction(rate);
  rate->setVisible(false);
  connect(rate, &QAction::triggered, this, &SourceMenu::ask_for_capture_rate);
  connect(&document, &Document::started, this, [this, rate] { rate->setVisible(document_.has_analysis()); });
  connect(this, &QMenu::aboutToShow, this, &SourceMenu::list_cameras_and_recent);
}

void SourceMenu::ask_for_capture_rate() {
  const PlayerStatus player = document_.session().player().status();
  const QString question = QString("The video plays at %1 frames a second. At how many was it filmed?")
                               .arg(player.source.played_fps(), 0, 'g', 4);
  const std::optional<double> rate =
      ask_for_number(parentWidget(), "Slow motion", question, player.source.fps, 0.01, limits::capture_rate);
  if (!rate) return;
  SourceSpec spec = player.spec;
  spec.capture_rate = *rate;
  const fs::path located = player.result_overlay ? player.source.path : fs::path();
  document_.open(spec, {.located = located, .range = document_.range()});
}

void SourceMenu::list_cameras_and_recent() {
  qDeleteAll(cameras_->findChildren<QMenu*>());
  cameras_->clear();
  const CameraSettings connected;
  for (const Camera& camera : connected.cameras()) {
    QMenu* modes = cameras_->addMenu(menu_text(qt(camera.name)));
    const auto offer = [&](const QString& text, const CameraMode& mode) {
      modes->addAction(text, this, [this, mode, camera] {
        CameraSettings::remember_mode(camera, mode);
        open(SourceSpec(std::to_string(camera.number)));
      });
    };
    offer("Automatic", {});
    for (const CameraMode& mode : camera.modes)
      offer(describe_mode(mode.size, mode.fps, mode.mjpg ? "MJPG" : ""), mode);
  }
  if (cameras_->isEmpty()) cameras_->addAction("No camera is connected")->setEnabled(false);

  recent_->clear();
  for (const QString& path : QSettings().value("recent").toStringList())
    recent_->addAction(menu_text(path), this, [this, path] { open(SourceSpec(path.toStdString())); });
  recent_->setEnabled(!recent_->isEmpty());
}

void SourceMenu::open(const SourceSpec& source) {
  const bool is_camera = source.kind == SourceSpec::Kind::camera;
  if (!document_.open(source, {is_camera ? CameraSettings().use(source.camera_number) : CameraMode()})) return;
  if (const QFileInfo file(qt(source.text)); file.exists()) add_recent(file.absoluteFilePath());
}

void SourceMenu::add_recent(const QString& path) {
  QSettings settings;
  QStringList recent = settings.value("recent").toStringList();
  recent.removeAll(path);
  recent.prepend(path);
  settings.setValue("recent", recent.mid(0, recent_files));
}

SourceSpec SourceMenu::usual_source() {
  const std::optional<int> camera = CameraSettings().usual();
  return SourceSpec(camera ? std::to_string(*camera) : "demo");
}

}  // namespace posescope
