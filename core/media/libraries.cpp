#include "media/libraries.h"

#include <opencv2/core.hpp>
#include <opencv2/core/utils/logger.hpp>
extern "C" {
#include <libavutil/log.h>
}

#include "media/source.h"

namespace posescope {
namespace {

/// OpenCV's decoders allocate as soon as they know a picture's size, which is the moment to refuse it.
struct LimitedAllocator final : cv::MatAllocator {
  cv::MatAllocator* standard = cv::Mat::getStdAllocator();

  cv::UMatData* allocate(int axes, const int* sizes, int type, void* data, size_t* step, cv::AccessFlag flags,
                         cv::UMatUsageFlags usage) const override {
    if (axes == 2) check_picture_size(sizes[1], sizes[0]);
    return standard->allocate(axes, sizes, type, data, step, flags, usage);
  }
  bool allocate(cv::UMatData* data, cv::AccessFlag flags, cv::UMatUsageFlags usage) const override {
    return standard->allocate(data, flags, usage);
  }
  void deallocate(cv::UMatData* data) const override { standard->deallocate(data); }
};

}  // namespace

void configure_media_libraries() {
  static LimitedAllocator allocator;
  cv::Mat::setDefaultAllocator(&allocator);
  cv::setNumThreads(0);  // OpenCV's threads would disturb the lanes.

  // Faults are reported in one line of our own.
  cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
  av_log_set_level(AV_LOG_QUIET);

  // A camera's patience is counted in these seconds. AVFoundation's wait is fixed at one too; V4L2's would be ten.
  setenv("OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT", "1", 0);
}

}  // namespace posescope
