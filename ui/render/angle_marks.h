#pragma once

#include "kinematics/angles.h"
#include "render/painter.h"

namespace posescope {

struct AngleLabel {
  size_t angle;
  QString text;
  QRectF place;
};

/// Finds a place for each angle's label within `room`: beside its own joint, and off everybody's limbs and head and the
/// other labels. An angle for which there is no such place gets none. The labels are added to those that are there.
void place_angle_labels(const Pose& person, const std::vector<Detection>& everybody, const QTransform& view,
                        const QRectF& room, const Overlay& overlay, double scale, std::vector<AngleLabel>& labels);

void paint_angle_arcs(QPainter& painter, const Pose& person, const QTransform& view, float confidence);

}  // namespace posescope
