#pragma once

#include <opencv2/imgcodecs.hpp>

#include "support.h"

namespace posescope::test {

/// Of a red square and a blue one, which move apart.
inline std::array<cv::Point, 2> square_centres(int frame) {
  return {{{100 - 3 * frame, 80}, {180 + 2 * frame, 120 + frame}}};
}

/// Writes eight frames of them, and returns the series' name.
inline std::string write_squares(const Folder& folder) {
  for (int frame = 0; frame < 8; ++frame) {
    cv::Mat image = cv::Mat::zeros(192, 256, CV_8UC3);
    for (const int square : {0, 1})
      image(cv::Rect(square_centres(frame)[square] - cv::Point(12, 12), cv::Size(25, 25))) =
          square == 0 ? cv::Scalar(0, 0, 255) : cv::Scalar(255, 0, 0);
    cv::imwrite(folder / fmt::format("square_{}.png", frame), image);
  }
  return folder / "square_%d.png";
}

}  // namespace posescope::test
