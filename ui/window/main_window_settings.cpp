// What the window remembers from one run to the next.
#include <QSettings>

#include "widgets/common/theme.h"
#include "window/main_window.h"

namespace posescope {

std::vector<LaneSpec> MainWindow::restore_settings() {
  const bool may_smooth = session_.pose_options().smooth;  // unless --no-smooth was given
  QSettings settings;
  restoreGeometry(settings.value("geometry").toByteArray());
  confidence_->setValue(settings.value("confidence", confidence_->value()).toInt());
  for (const auto& toggles : {remembered_toggles(), privacy_toggles()}) {
    for (const auto& [key, toggle] : toggles) toggle->setChecked(settings.value(key, toggle->isChecked()).toBool());
  }
  for (Divider* divider : findChildren<Divider*>())
    divider->chosen = settings.value("panels/" + divider->objectName()).toMap();
  if (!may_smooth) smooth_->setChecked(false);
  std::vector<LaneSpec> lanes;
  for (int count = std::min<int>(settings.beginReadArray("lanes"), most_lanes), i = 0; i < count; ++i) {
    settings.setArrayIndex(i);
    const auto text = [&](const char* key) { return settings.value(key).toString().toStdString(); };
    lanes.push_back({ModelSpec(text("model")), text("backend"), ModelSpec(text("detector"))});
  }
  return lanes;
}

void MainWindow::save_settings() const {
  QSettings settings;
  settings.setValue("geometry", saveGeometry());
  settings.setValue("confidence", confidence_->value());
  for (const auto& [key, toggle] : remembered_toggles()) settings.setValue(key, toggle->isChecked());
  for (const Divider* divider : findChildren<Divider*>())
    settings.setValue("panels/" + divider->objectName(), divider->chosen);
  settings.beginWriteArray("lanes");
  int index = 0;
  for (const LaneSpec& spec : session_.lanes()) {
    settings.setArrayIndex(index++);
    settings.setValue("model", qt(lasting_name(spec.model)));
    settings.setValue("backend", qt(spec.backend));
    settings.setValue("detector", qt(lasting_name(spec.detector)));
  }
  settings.endArray();
}

/// It is stored when it changes, and never on closing, so that neither a kill nor another window can undo it.
void MainWindow::save_privacy() const {
  QSettings settings;
  for (const auto& [key, toggle] : privacy_toggles()) settings.setValue(key, toggle->isChecked());
}

std::map<QString, QAction*> MainWindow::privacy_toggles() const {
  return {{"privacy/faces", state_.blur_faces}, {"privacy/plain", state_.plain_background}};
}

/// The keys are stored on users' disks, and must not change.
std::map<QString, QAction*> MainWindow::remembered_toggles() const {
  return {{"show/skeleton", state_.skeleton},
          {"show/heatmap", state_.heatmap},
          {"show/boxes", state_.boxes},
          {"show/angles", state_.angles},
          {"show/mirror", state_.mirror},
          {"show/grid", show_grid_},
          {"show/latency", show_latency_},
          {"parts/hands", state_.hands},
          {"parts/face", state_.face},
          {"parts/world", state_.world},
          {"parts/mask", state_.mask},
          {"mask/dim", state_.dim_background},
          {"mask/blur", state_.blur_background},
          {"light", light_},
          {"smooth", smooth_}};
}

}  // namespace posescope
