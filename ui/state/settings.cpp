#include "state/settings.h"

#include <QSettings>

#include "live/session_view.h"
#include "models/default_model.h"

namespace posescope {
namespace {

// All the keys in this file are on users' disks, and must not change.

constexpr std::array<std::pair<const char*, bool Settings::*>, 17> switches{
    {{"show/skeleton", &Settings::skeleton},
     {"show/heatmap", &Settings::heatmap},
     {"show/boxes", &Settings::boxes},
     {"show/angles", &Settings::angles},
     {"show/mirror", &Settings::mirror},
     {"show/flexion", &Settings::flexion},
     {"show/grid", &Settings::heatmap_grid},
     {"show/latency", &Settings::latency_panels},
     {"show/more_figures", &Settings::more_figures},
     {"study/heatmap", &Settings::study_heatmap},
     {"study/boxes", &Settings::study_boxes},
     {"study/angles", &Settings::study_angles},
     {"study/body", &Settings::study_body},
     {"study/picture_angles", &Settings::picture_angles},
     {"present/clean", &Settings::clean_picture},
     {"light", &Settings::light_theme},
     {"smooth", &Settings::smooth}}};

QString part_key(const char* name) { return QString("parts/") + name; }

std::vector<LaneSpec> load_lanes(QSettings& stored) {
  std::vector<LaneSpec> lanes;
  const auto text = [&](const char* key) { return stored.value(key).toString().toStdString(); };
  const int count = std::min<int>(stored.beginReadArray("lanes"), most_lanes);
  for (int i = 0; i < count; ++i) {
    stored.setArrayIndex(i);
    lanes.push_back({ModelSpec(text("model")), text("backend"), ModelSpec(text("detector"))});
  }
  stored.endArray();

  // A default that was chosen after the lanes were stored takes the place of the first lane's model.
  const ModelSpec usual = default_model();
  if (lanes.empty() || stored.value("lanes_default", qt(built_in_model.text)) == qt(usual.text)) return lanes;
  for (const ModelSpec replaced = lanes[0].model; LaneSpec & lane : lanes) {
    if (lane.model == replaced) lane.model = usual;
    lane.detector = {};
  }
  return lanes;
}

void store_lanes(QSettings& stored, const std::vector<LaneSpec>& lanes) {
  stored.setValue("lanes_default", qt(default_model().text));
  stored.beginWriteArray("lanes");
  for (int index = 0; const LaneSpec& lane : lanes) {
    stored.setArrayIndex(index++);
    stored.setValue("model", qt(lasting_name(lane.model)));
    stored.setValue("backend", qt(lane.backend));
    stored.setValue("detector", qt(lasting_name(lane.detector)));
  }
  stored.endArray();
}

bool claim(const char* key) {
  QSettings stored;
  if (stored.value(key).toBool()) return false;
  stored.setValue(key, true);
  return true;
}

}  // namespace

Settings load_settings() {
  QSettings stored;
  Settings settings;
  settings.lanes = load_lanes(stored);
  for (const auto& [key, value] : switches) settings.*value = stored.value(key, settings.*value).toBool();
  for (const auto& [name, part] : all_parts) settings.parts.*part = stored.value(part_key(name)).toBool();
  settings.confidence_percent = std::clamp(stored.value("confidence", settings.confidence_percent).toInt(), 0, 100);
  if (stored.value("mask/blur").toBool()) settings.mask_style = MaskStyle::blur;
  if (stored.value("mask/dim").toBool()) settings.mask_style = MaskStyle::dim;
  settings.privacy = stored_privacy();
  settings.geometry = stored.value("geometry").toByteArray();
  stored.beginGroup("panels");
  for (const QString& divider : stored.childKeys()) settings.panel_sizes[divider] = stored.value(divider).toMap();
  return settings;
}

Settings overridden(Settings settings, const LaunchFlags& flags) {
  if (!flags.lanes.empty()) settings.lanes = flags.lanes;

  settings.parts = flags.parts.value_or(settings.parts);
  settings.smooth = flags.smooth.value_or(settings.smooth);
  settings.light_theme = flags.light_theme.value_or(settings.light_theme);
  settings.clean_picture = flags.clean_picture.value_or(settings.clean_picture);
  settings.picture_angles = flags.picture_angles.value_or(settings.picture_angles);
  settings.mask_style = flags.mask_style.value_or(settings.mask_style);
  settings.privacy = flags.privacy.value_or(settings.privacy);
  return settings;
}

void store_changes(const Settings& at_launch, const Settings& now) {
  QSettings stored;
  if (now.lanes != at_launch.lanes) store_lanes(stored, now.lanes);
  for (const auto& [key, value] : switches) {
    if (now.*value != at_launch.*value) stored.setValue(key, now.*value);
  }
  for (const auto& [name, part] : all_parts) {
    if (now.parts.*part != at_launch.parts.*part) stored.setValue(part_key(name), now.parts.*part);
  }
  if (now.confidence_percent != at_launch.confidence_percent) stored.setValue("confidence", now.confidence_percent);
  if (now.mask_style != at_launch.mask_style) {
    stored.setValue("mask/dim", now.mask_style == MaskStyle::dim);
    stored.setValue("mask/blur", now.mask_style == MaskStyle::blur);
  }
  if (now.geometry != at_launch.geometry) stored.setValue("geometry", now.geometry);
  if (now.panel_sizes != at_launch.panel_sizes) {
    for (const auto& [divider, sizes] : now.panel_sizes) stored.setValue("panels/" + divider, sizes);
  }
}

bool claim_model_offer() { return claim("model_offered"); }
bool claim_introduction() { return claim("introduced"); }

Privacy stored_privacy() {
  const QSettings stored;
  if (stored.value("privacy/plain").toBool()) return Privacy::plain;
  return stored.value("privacy/faces").toBool() ? Privacy::faces : Privacy::off;
}

void store_privacy(Privacy privacy) {
  QSettings stored;
  stored.setValue("privacy/faces", privacy == Privacy::faces);
  stored.setValue("privacy/plain", privacy == Privacy::plain);
}

}  // namespace posescope
