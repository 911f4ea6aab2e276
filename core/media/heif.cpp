#include "media/heif.h"

#include <libheif/heif_cxx.h>
#include <opencv2/imgproc.hpp>

#include "base/error.h"
#include "frame/source_info.h"

namespace posescope {

cv::Mat decode_heif(std::string_view file) {
  try {
    heif::Context context;
    context.read_from_memory_without_copy(file.data(), file.size());
    heif::ImageHandle handle = context.get_primary_image_handle();
    check_picture_size(handle.get_width(), handle.get_height());
    heif::Image image = handle.decode_image(heif_colorspace_RGB, heif_chroma_interleaved_RGB);
    constexpr heif_channel channel = heif_channel_interleaved;
    int stride = 0;
    uint8_t* pixels = image.get_plane(channel, &stride);
    cv::Mat bgr;
    cv::cvtColor(cv::Mat(image.get_height(channel), image.get_width(channel), CV_8UC3, pixels, stride), bgr,
                 cv::COLOR_RGB2BGR);
    return bgr;
  } catch (const heif::Error& error) {
    fail("this HEIC or AVIF picture can't be decoded ({})", error.get_message());
  }
}

}  // namespace posescope
