#pragma once

#include <QImage>
#include <QPainter>

#include "pose/detection.h"

// These functions turn heatmaps into pixels, and place those in the frame.
namespace posescope {

/// Paints one joint's heatmap, from nothing at 0 to a strong glow at 1. It is violet, which no limb is.
QImage heat_image(const Heatmaps& heatmaps, int joint);

/// Paints the hottest of all joints, faintly enough to see the person through. The head's are left out, since they
/// would hide the face.
QImage body_glow(const Detection& person);

/// Maps from a crop's own coordinates to the frame's.
QTransform crop_transform(const Crop& crop);

/// Draws a picture of a person's heatmap cells where they lie in the frame.
void paint_cells(QPainter& painter, const QImage& cells, const Detection& person, const QTransform& view);

void paint_score_map(QPainter& painter, const ScoreMap& scores, const QTransform& view);

}  // namespace posescope
