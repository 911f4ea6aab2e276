#include "pose/geometry.h"

namespace posescope {

Point rotated(Point p, float angle) {
  return {p.x * std::cos(angle) - p.y * std::sin(angle), p.x * std::sin(angle) + p.y * std::cos(angle)};
}

float iou(const Box& a, const Box& b) {
  const float shared = (a & b).area();
  return shared > 0 ? shared / (a.area() + b.area() - shared) : 0;
}

Point Crop::to_frame(Point unit) const {
  return centre + rotated({(unit.x - 0.5F) * size.width, (unit.y - 0.5F) * size.height}, angle);
}

Point Crop::from_frame(Point pixel) const {
  const Point upright = rotated(pixel - centre, -angle);
  return {upright.x / size.width + 0.5F, upright.y / size.height + 0.5F};
}

}  // namespace posescope
