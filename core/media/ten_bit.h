#pragma once

#include <opencv2/core/mat.hpp>

#include "media/ffmpeg.h"

namespace posescope {

/// Tells whether a frame has 10 bits and half as many colours as pixels across, as phones and cameras record them.
bool is_ten_bit(const AVFrame& frame);

/// Converts such a frame to an image of its size, whose rows have room for whole blocks of 16 pixels. HDR gets ordinary
/// colours. FFmpeg has a fast way only for 8 bits.
void convert_ten_bit(const AVFrame& frame, cv::Mat& image);

}  // namespace posescope
