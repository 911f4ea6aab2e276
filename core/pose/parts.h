#pragma once

#include <array>
#include <opencv2/core/types.hpp>
#include <string>
#include <vector>

// What can be known of a person besides their joints.
namespace posescope {

/// Which parts are wanted, or were looked for.
struct Parts {
  bool world = false, hands = false, face = false, mask = false;

  /// Fails with the valid names.
  static Parts named(const std::vector<std::string>& names);
  std::vector<std::string> names() const;

  /// Those that only the body's own network can give.
  Parts of_the_body() const { return {.world = world, .mask = mask}; }
  Parts without(const Parts& other) const;
  bool operator==(const Parts&) const = default;
};

constexpr std::array<std::pair<const char*, bool Parts::*>, 4> all_parts{
    {{"world", &Parts::world}, {"hands", &Parts::hands}, {"face", &Parts::face}, {"mask", &Parts::mask}}};

/// With x to the right, y down, and z away from the camera.
using Points = std::vector<cv::Point3f>;

/// Closed rings. What lies within an odd number of them is inside.
using Outline = std::vector<std::vector<cv::Point2f>>;

/// The wrist, then four points along each finger, from the thumb to the little one.
constexpr size_t hand_points = 21;

/// MediaPipe's mesh.
constexpr size_t face_points = 468;

inline cv::Point2f flat(const cv::Point3f& point) { return {point.x, point.y}; }

}  // namespace posescope
