#pragma once

#include "media/cameras.h"

namespace posescope {

/// Holds what the window remembers of the connected cameras. They are known by their ids, since their numbers shift.
class CameraSettings {
 public:
  explicit CameraSettings(std::vector<Camera> connected = list_cameras());

  /// The built-in one comes first, since number 0 may be a phone or a virtual camera.
  const std::vector<Camera>& cameras() const { return cameras_; }

  /// Returns the number of the camera that was used last, or else of the first.
  std::optional<int> usual() const;

  /// Notes that this camera is used, and gives the mode that was last chosen for it.
  CameraMode use(int number) const;

  static void remember_mode(const Camera& camera, const CameraMode& mode);

 private:
  std::vector<Camera> cameras_;
};

}  // namespace posescope
