#pragma once

#include <QImage>
#include <QPainter>
#include <opencv2/core/mat.hpp>

#include "pose/person.h"

// Frames and heatmaps as pixels, and where they lie on the screen.
namespace posescope {

/// From nothing at 0 to a hot glow at 1, premultiplied.
QRgb heat_colour(float probability);

/// One joint's heatmap, or with -1 the hottest of all joints.
QImage heat_image(const Heatmaps& heatmaps, int joint);

/// Maps a frame's pixels onto the middle of `area`, as large as fits.
QTransform fit(cv::Size frame, const QRectF& area, bool mirror);

/// From a crop's own coordinates to the frame's.
QTransform crop_transform(const Crop& crop);

void paint_frame(QPainter& painter, const cv::Mat& image, const QTransform& view, const QRectF& area);

/// Draws a picture of a person's heatmap cells where they lie in the frame.
void paint_cells(QPainter& painter, const QImage& cells, const Person& person, const QTransform& view);

}  // namespace posescope
