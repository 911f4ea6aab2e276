#pragma once

#include "render/painter.h"

// These functions paint hands, faces and masks. Each draws nothing for a part that is absent.
namespace posescope {

void paint_hand(QPainter& painter, const Points& hand, Side side, const QTransform& view, double scale);
void paint_face(QPainter& painter, const Points& face, const QTransform& view, double scale);
void paint_outline(QPainter& painter, const Outline& mask, const QTransform& view, double scale);

/// Dims or blurs all of a picture that has been drawn, but for the people in it.
void paint_veil(QPainter& painter, const cv::Mat& image, const std::vector<Detection>& people, const QTransform& view,
                MaskStyle style);

}  // namespace posescope
