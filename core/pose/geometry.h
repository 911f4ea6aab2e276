#pragma once

#include <opencv2/core.hpp>
#include <vector>

namespace posescope {

using Point = cv::Point2f;
using Box = cv::Rect2f;

inline Point centre_of(const Box& box) { return (box.tl() + box.br()) / 2; }

/// Rotates a point clockwise about the origin.
Point rotated(Point p, float angle);

/// Returns the angle of a crop in which this direction points up.
inline float upright_angle(Point direction) { return std::atan2(direction.x, -direction.y); }

/// Returns the box with the margin added on every side.
inline Box expanded(const Box& box, float margin) {
  return box - Point(margin, margin) + cv::Size2f(2 * margin, 2 * margin);
}

/// Pixel centres are at whole numbers.
inline bool inside(Point place, cv::Size frame) {
  return Box(cv::Rect({}, frame)).contains(place + Point(0.499F, 0.499F));
}

/// Returns the intersection over union (IoU) of two boxes, from 0 to 1.
float iou(const Box& a, const Box& b);

/// A circle marks a head, in the frame's pixels.
struct Circle {
  Point centre;
  float radius = 0;

  bool contains(Point place) const { return cv::norm(place - centre) < radius; }
  bool operator==(const Circle&) const = default;
};

/// `Crop` is a rectangle of the frame, turned clockwise about its centre.
struct Crop {
  Point centre;
  cv::Size2f size;
  float angle = 0;
  std::vector<Circle> painted{};  // The network sees these circles, which are the neighbours' heads, as grey.

  /// Maps from the crop's own coordinates, which run from 0 to 1, to the frame's pixels.
  Point to_frame(Point unit) const;
  Point from_frame(Point pixel) const;
  bool operator==(const Crop&) const = default;
};

}  // namespace posescope
