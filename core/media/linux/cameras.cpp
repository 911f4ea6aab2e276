#include "media/cameras.h"

#include <fcntl.h>
#include <linux/videodev2.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/error.h"

namespace posescope {
namespace {

std::string device_path(int number) { return fmt::format("/dev/video{}", number); }

std::vector<CameraMode> modes_of(int device) {
  std::vector<CameraMode> modes;
  for (v4l2_fmtdesc format{.type = V4L2_BUF_TYPE_VIDEO_CAPTURE}; ioctl(device, VIDIOC_ENUM_FMT, &format) == 0;
       ++format.index) {
    const bool mjpg = format.pixelformat == V4L2_PIX_FMT_MJPEG;
    if ((format.flags & V4L2_FMT_FLAG_COMPRESSED) != 0 && !mjpg) continue;
    v4l2_frmsizeenum size{.pixel_format = format.pixelformat};
    for (; ioctl(device, VIDIOC_ENUM_FRAMESIZES, &size) == 0 && size.type == V4L2_FRMSIZE_TYPE_DISCRETE; ++size.index) {
      v4l2_frmivalenum rate{
          .pixel_format = format.pixelformat, .width = size.discrete.width, .height = size.discrete.height};
      for (; ioctl(device, VIDIOC_ENUM_FRAMEINTERVALS, &rate) == 0 && rate.type == V4L2_FRMIVAL_TYPE_DISCRETE;
           ++rate.index) {
        modes.push_back({{static_cast<int>(rate.width), static_cast<int>(rate.height)},
                         1.0 * rate.discrete.denominator / rate.discrete.numerator,
                         mjpg});
      }
    }
  }
  return useful_modes(modes);
}

}  // namespace

std::vector<Camera> list_cameras() {
  std::vector<Camera> cameras;
  for (int number = 0; number < 64; ++number) {
    const int device = open(device_path(number).c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (device < 0) continue;
    // A webcam also has a node for metadata, which can't capture.
    v4l2_capability ability{};
    if (ioctl(device, VIDIOC_QUERYCAP, &ability) == 0 && (ability.device_caps & V4L2_CAP_VIDEO_CAPTURE) != 0) {
      cameras.push_back({number, reinterpret_cast<const char*>(ability.card), modes_of(device)});
    }
    close(device);
  }
  return cameras;
}

void require_camera(int number) {
  const std::string path = device_path(number);
  if (!fs::exists(path)) fail("camera {} is not connected: there is no {}", number, path);
  if (access(path.c_str(), R_OK | W_OK) != 0)
    fail("camera {} is denied: no permission for {}; join the group 'video'", number, path);
}

}  // namespace posescope
