#pragma once

#include <QVariantMap>

#include "inference/lane.h"
#include "render/painter.h"

namespace posescope {

/// Holds what the window remembers from one launch to the next. It is loaded, overridden by the launch's flags, and
/// then bound to the window's controls, which keep it up to date.
struct Settings {
  std::vector<LaneSpec> lanes;
  Parts parts;
  bool smooth = true, picture_angles = false;

  bool skeleton = true, heatmap = true, boxes = false, angles = false, mirror = false, flexion = false;
  bool study_heatmap = false, study_boxes = false, study_angles = true;  // Study has these three of its own.
  bool study_body = true;
  int confidence_percent = qRound(100 * default_confidence);
  MaskStyle mask_style = MaskStyle::outline;
  Privacy privacy = Privacy::off;

  bool heatmap_grid = false, latency_panels = true, more_figures = false, clean_picture = false, light_theme = false;
  QByteArray geometry;
  std::map<QString, QVariantMap> panel_sizes;  // Each divider's name gives the sizes that the user has dragged it to.
};

/// Holds the settings that were given on the command line. They hold for one launch, and are never stored.
struct LaunchFlags {
  std::vector<LaneSpec> lanes{};
  std::optional<Parts> parts{};
  std::optional<bool> smooth{}, light_theme{}, clean_picture{}, picture_angles{};
  std::optional<MaskStyle> mask_style{};
  std::optional<Privacy> privacy{};
};

Settings load_settings();
Settings overridden(Settings settings, const LaunchFlags& flags);

/// Stores what the user has changed since the launch, and leaves the rest as it is stored. Privacy is left out.
void store_changes(const Settings& at_launch, const Settings& now);

/// Each returns true only the first time that any of this user's windows asks.
bool claim_model_offer();
bool claim_introduction();

/// Privacy is stored whenever it changes, so that neither a kill nor the closing of another window can undo it.
void store_privacy(Privacy privacy);
Privacy stored_privacy();

}  // namespace posescope
