#pragma once

#include <QImage>
#include <QPainter>

#include "pose/person.h"

// Heatmaps as pixels, and where they lie in the frame.
namespace posescope {

/// From nothing at 0 to a hot glow at 1, premultiplied.
QRgb heat_colour(float probability);

/// One joint's heatmap, or with -1 the hottest of all joints.
QImage heat_image(const Heatmaps& heatmaps, int joint);

/// From a crop's own coordinates to the frame's.
QTransform crop_transform(const Crop& crop);

/// Draws a picture of a person's heatmap cells where they lie in the frame.
void paint_cells(QPainter& painter, const QImage& cells, const Person& person, const QTransform& view);

}  // namespace posescope
