#include "state/camera_settings.h"

#include <QSettings>
#include <QUrl>
#include <algorithm>

#include "render/painter.h"

namespace posescope {
namespace {

QString mode_key(const Camera& camera) { return "camera/modes/" + QUrl::toPercentEncoding(qt(camera.id)); }

/// Settings up to commit f0e7a4c go by number. Each passes to the first camera that is seen with that number.
void migrate(const Camera& camera) {
  QSettings settings;
  if (const QString numbered = QString("camera/mode%1").arg(camera.number); settings.contains(numbered)) {
    if (!settings.contains(mode_key(camera))) settings.setValue(mode_key(camera), settings.value(numbered));
    settings.remove(numbered);
  }
  if (settings.value("camera/number", -1).toInt() == camera.number) {
    settings.setValue("camera/id", qt(camera.id));
    settings.remove("camera/number");
  }
}

}  // namespace

CameraSettings::CameraSettings(std::vector<Camera> connected) : cameras_(std::move(connected)) {
  std::ranges::stable_sort(cameras_, std::greater(), &Camera::built_in);
  std::ranges::for_each(cameras_, migrate);
}

std::optional<int> CameraSettings::usual() const {
  if (cameras_.empty()) return std::nullopt;
  const auto last = std::ranges::find(cameras_, QSettings().value("camera/id").toString().toStdString(), &Camera::id);
  return last != cameras_.end() ? last->number : cameras_[0].number;
}

CameraMode CameraSettings::use(int number) const {
  const auto camera = std::ranges::find(cameras_, number, &Camera::number);
  if (camera == cameras_.end()) return {};
  QSettings settings;
  settings.setValue("camera/id", qt(camera->id));
  settings.remove("camera/number");  // That was an older choice, of a camera that is not connected.
  const QVariantList saved = settings.value(mode_key(*camera)).toList();
  return {{saved.value(0).toInt(), saved.value(1).toInt()}, saved.value(2).toDouble(), saved.value(3).toBool()};
}

void CameraSettings::remember_mode(const Camera& camera, const CameraMode& mode) {
  QSettings().setValue(mode_key(camera), QVariantList{mode.size.width, mode.size.height, mode.fps, mode.mjpg});
}

}  // namespace posescope
