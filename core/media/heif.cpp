#include "media/heif.h"

#include <array>
#include <libheif/heif_cxx.h>
#include <opencv2/imgproc.hpp>

#include "base/error.h"
#include "frame/source_info.h"

namespace posescope {
namespace {

using namespace std::string_view_literals;

/// libheif applies these boxes of 9 bytes itself, but only its newer versions tell of them.
bool container_turns_it(std::string_view file) {
  for (const std::string_view box : {"\0\0\0\tirot\1"sv, "\0\0\0\tirot\2"sv, "\0\0\0\tirot\3"sv, "\0\0\0\timir"sv}) {
    if (file.find(box) != std::string_view::npos) return true;
  }
  return false;
}

/// Returns the orientation in the first directory of an EXIF block, or 1 for upright.
size_t orientation_in(const std::vector<uint8_t>& block) {
  bool little_endian = false;
  const auto number_at = [&](size_t place, size_t bytes) {
    size_t number = 0;
    for (size_t i = 0; i < bytes && place + bytes <= block.size(); ++i)
      number = number << 8 | block[place + (little_endian ? bytes - 1 - i : i)];
    return number;
  };
  constexpr size_t orientation_tag = 0x112, entry_bytes = 12;
  const size_t tiff = 4 + number_at(0, 4);  // In this container, a block begins with the distance to its header.
  little_endian = number_at(tiff, 1) == 'I';
  const size_t directory = tiff + number_at(tiff + 4, 4);
  for (size_t i = 0; i < number_at(directory, 2); ++i) {
    const size_t entry = directory + 2 + i * entry_bytes;
    if (number_at(entry, 2) == orientation_tag) return number_at(entry + 8, 2);
  }
  return 1;
}

void turn_upright(cv::Mat& image, size_t orientation) {
  if (orientation < 2 || orientation > 8) return;
  if (orientation > 4) image = image.t();
  constexpr std::array flips{1, -1, 0};  // These are OpenCV's codes for left and right, both, and top and bottom.
  if (const size_t flip = (orientation - 1) % 4; flip > 0) cv::flip(image, image, flips.at(flip - 1));
}

}  // namespace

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
    const std::vector<heif_item_id> exif = handle.get_list_of_metadata_block_IDs("Exif");
    if (!exif.empty() && !container_turns_it(file)) turn_upright(bgr, orientation_in(handle.get_metadata(exif[0])));
    return bgr;
  } catch (const heif::Error& error) {
    if (heif_have_decoder_for_format(heif_compression_HEVC) == 0 && file.find("hvcC") != std::string_view::npos)
      fail("this system's libheif has no decoder for HEIC; install the package libheif-plugin-libde265");
    fail("this HEIC or AVIF picture can't be decoded ({})", error.get_message());
  }
}

}  // namespace posescope
