#include "media/cameras.h"

#include <algorithm>
#include <array>
#include <fcntl.h>
#include <fstream>
#include <linux/videodev2.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/error.h"

namespace posescope {
namespace {

std::string device_path(int number) { return fmt::format("/dev/video{}", number); }

/// The firmware calls a USB port "fixed" if it lies inside the computer.
bool is_built_in(int number) {
  std::string port;
  std::ifstream(fmt::format("/sys/class/video4linux/video{}/device/../removable", number)) >> port;
  return port == "fixed";
}

/// OpenCV converts these pixel formats. Of two that give the same mode, the earlier is taken, and grey only if it is
/// all there is.
constexpr std::array<uint32_t, 11> usable_formats{V4L2_PIX_FMT_BGR24,  V4L2_PIX_FMT_RGB24,  V4L2_PIX_FMT_YUYV,
                                                  V4L2_PIX_FMT_UYVY,   V4L2_PIX_FMT_NV12,   V4L2_PIX_FMT_NV21,
                                                  V4L2_PIX_FMT_YUV420, V4L2_PIX_FMT_YVU420, V4L2_PIX_FMT_MJPEG,
                                                  V4L2_PIX_FMT_JPEG,   V4L2_PIX_FMT_GREY};

using Size = v4l2_frmsize_discrete;

/// A camera that takes any size in a range is offered the usual ones, and its largest.
std::vector<Size> sizes_within(const v4l2_frmsize_stepwise& range) {
  const auto fits = [](uint32_t value, uint32_t least, uint32_t most, uint32_t stride) {
    return value >= least && value <= most && (value - least) % std::max(stride, 1U) == 0;
  };
  std::vector<Size> sizes{{range.max_width, range.max_height}};
  for (const Size size : {Size{320, 240}, {640, 480}, {1280, 720}, {1920, 1080}, {3840, 2160}}) {
    if (fits(size.width, range.min_width, range.max_width, range.step_width) &&
        fits(size.height, range.min_height, range.max_height, range.step_height))
      sizes.push_back(size);
  }
  return sizes;
}

std::vector<Size> sizes_of(int device, uint32_t format) {
  std::vector<Size> sizes;
  for (v4l2_frmsizeenum size{.pixel_format = format}; ioctl(device, VIDIOC_ENUM_FRAMESIZES, &size) == 0; ++size.index) {
    if (size.type != V4L2_FRMSIZE_TYPE_DISCRETE) return sizes_within(size.stepwise);
    sizes.push_back(size.discrete);
  }
  return sizes;
}

/// Returns the frame rates of a size. A range gives the usual rates and its highest, and a driver that doesn't tell
/// gives one rate of 0.
std::vector<double> rates_of(int device, uint32_t format, Size size) {
  const auto rate = [](v4l2_fract interval) {
    return interval.numerator > 0 ? 1.0 * interval.denominator / interval.numerator : 0;
  };
  std::vector<double> rates;
  for (v4l2_frmivalenum interval{.pixel_format = format, .width = size.width, .height = size.height};
       ioctl(device, VIDIOC_ENUM_FRAMEINTERVALS, &interval) == 0; ++interval.index) {
    if (interval.type == V4L2_FRMIVAL_TYPE_DISCRETE) {
      rates.push_back(rate(interval.discrete));
      continue;
    }
    rates = {rate(interval.stepwise.min)};
    for (const double usual : {15, 30, 60}) {
      if (usual >= rate(interval.stepwise.max) && usual < rates[0]) rates.push_back(usual);
    }
    break;
  }
  return rates.empty() ? std::vector{0.0} : rates;
}

std::vector<CameraMode> modes_of(int device) {
  std::vector<uint32_t> offered;
  for (v4l2_fmtdesc format{.type = V4L2_BUF_TYPE_VIDEO_CAPTURE}; ioctl(device, VIDIOC_ENUM_FMT, &format) == 0;
       ++format.index)
    offered.push_back(format.pixelformat);
  std::vector<CameraMode> modes;
  for (const uint32_t format : usable_formats) {
    if (std::ranges::count(offered, format) == 0 || (format == V4L2_PIX_FMT_GREY && !modes.empty())) continue;
    for (const Size size : sizes_of(device, format)) {
      for (const double fps : rates_of(device, format, size)) {
        modes.push_back({{static_cast<int>(size.width), static_cast<int>(size.height)},
                         fps,
                         format == V4L2_PIX_FMT_MJPEG || format == V4L2_PIX_FMT_JPEG,
                         static_cast<int>(format)});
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
      const std::string name = reinterpret_cast<const char*>(ability.card);
      std::string id = fmt::format("{} at {}", name, reinterpret_cast<const char*>(ability.bus_info));
      // One device may hold a colour and an infrared camera of the same name.
      while (std::ranges::count(cameras, id, &Camera::id) > 0) id += '+';
      cameras.push_back({number, name, modes_of(device), id, is_built_in(number)});
    }
    close(device);
  }
  return cameras;
}

void require_camera(int number) {
  const std::string path = device_path(number);
  const int device = open(path.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC);
  if (device >= 0) {
    close(device);
    return;
  }
  if (errno == EACCES) fail("camera {} is denied: no permission for {}; join the group 'video'", number, path);
  if (errno == ENOENT) fail("camera {} is not connected: there is no {}", number, path);
  fail("camera {} can't be opened: {}: {}", number, path, std::generic_category().message(errno));
}

}  // namespace posescope
