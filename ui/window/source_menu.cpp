#include "window/source_menu.h"

#include <QFileDialog>
#include <QInputDialog>
#include <QSettings>

#include "media/cameras.h"
#include "widgets/theme.h"
#include "widgets/view_state.h"

namespace posescope {
namespace {

constexpr int recent_files = 8;

/// In a menu, "&" would mark a shortcut and a tab a column.
QString menu_text(QString text) { return text.replace('&', "&&").replace('\t', ' '); }

}  // namespace

QString describe_mode(cv::Size size, double fps, const std::string& encoding) {
  QString text = QString("%1×%2").arg(size.width).arg(size.height);
  if (fps > 0) text += QString(" · %1 fps").arg(fps, 0, 'g', 4);
  return encoding.empty() ? text : text + " · " + qt(encoding);
}

SourceMenu::SourceMenu(Player& player, QWidget* parent) : QMenu("S&ource", parent), player_(player) {
  setToolTipsVisible(true);
  const auto add = [&](const QString& text, const char* shortcut, const QString& tip,
                       const std::function<QString()>& ask) {
    QAction* action = make_action(this, text, QKeySequence(shortcut), tip);
    addAction(action);
    connect(action, &QAction::triggered, this, [this, ask] {
      if (const QString name = ask(); !name.isEmpty()) open(name.toStdString());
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
  connect(this, &QMenu::aboutToShow, this, &SourceMenu::list_cameras_and_recent);
}

void SourceMenu::list_cameras_and_recent() {
  qDeleteAll(cameras_->findChildren<QMenu*>());
  cameras_->clear();
  for (const Camera& camera : list_cameras()) {
    QMenu* modes = cameras_->addMenu(menu_text(qt(camera.name)));
    const auto offer = [&](const QString& text, const CameraMode& mode) {
      modes->addAction(text, this, [this, mode, number = camera.number] {
        QSettings().setValue(QString("camera/mode%1").arg(number),
                             QVariantList{mode.size.width, mode.size.height, mode.fps, mode.mjpg});
        open(std::to_string(number));
      });
    };
    offer("Automatic", {});
    for (const CameraMode& mode : camera.modes)
      offer(describe_mode(mode.size, mode.fps, mode.mjpg ? "MJPG" : ""), mode);
  }
  if (cameras_->isEmpty()) cameras_->addAction("No camera is connected")->setEnabled(false);

  recent_->clear();
  for (const QString& path : QSettings().value("recent").toStringList())
    recent_->addAction(menu_text(path), this, [this, path] { open(path.toStdString()); });
  recent_->setEnabled(!recent_->isEmpty());
}

void SourceMenu::open(const std::string& name) {
  QSettings settings;
  CameraMode mode;
  bool is_camera = false;
  const int number = qt(name).toInt(&is_camera);
  if (const QFileInfo file(qt(name)); file.exists()) {
    QStringList recent = settings.value("recent").toStringList();
    recent.removeAll(file.absoluteFilePath());
    recent.prepend(file.absoluteFilePath());
    settings.setValue("recent", recent.mid(0, recent_files));
  } else if (is_camera) {
    settings.setValue("camera/number", number);
    const QVariantList saved = settings.value(QString("camera/mode%1").arg(number)).toList();
    mode = {{saved.value(0).toInt(), saved.value(1).toInt()}, saved.value(2).toDouble(), saved.value(3).toBool()};
  }
  player_.open(name, mode);
}

std::string SourceMenu::usual_source() {
  const std::vector<Camera> cameras = list_cameras();
  const int last = QSettings().value("camera/number", -1).toInt();
  return cameras.empty()
             ? "demo"
             : std::to_string(std::ranges::count(cameras, last, &Camera::number) > 0 ? last : cameras[0].number);
}

}  // namespace posescope
