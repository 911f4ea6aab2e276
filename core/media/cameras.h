#pragma once

#include "media/source.h"

namespace posescope {

struct Camera {
  int number;  // OpenCV's number shifts as cameras come and go.
  std::string name;
  std::vector<CameraMode> modes{};
  std::string id{};  // The id stays the same as long as the camera keeps its port.
  bool built_in = false;
};

std::vector<Camera> list_cameras();

/// Fails if the camera is missing or denied. On a Mac it waits for the user's answer, so keep it off the GUI thread.
void require_camera(int number);

/// Returns one mode per size and rate, largest first. MJPG stays only where no uncompressed mode is as fast.
std::vector<CameraMode> useful_modes(std::vector<CameraMode> modes);

/// Returns the largest mode up to 720p among those nearest 30 frames a second.
CameraMode default_mode(const std::vector<CameraMode>& modes);

}  // namespace posescope
