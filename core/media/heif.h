#pragma once

#include <opencv2/core/mat.hpp>
#include <string_view>

namespace posescope {

/// Tells whether a picture's file is in the container of HEIC and AVIF.
inline bool is_heif(std::string_view file) { return file.size() > 12 && file.substr(4, 4) == "ftyp"; }

/// Returns the file's main picture, upright and as BGR.
cv::Mat decode_heif(std::string_view file);

}  // namespace posescope
