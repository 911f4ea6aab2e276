#pragma once

#include <QImage>

#include "evaluation/labels.h"
#include "render/accuracy.h"

namespace posescope::app {

/// Paints each lane's poses over the labels, side by side.
QImage labelled_picture(const cv::Mat& image, const LabelledPicture& labels, const std::vector<ChartPoint>& lanes,
                        const std::vector<std::vector<Pose>>& poses);

}  // namespace posescope::app
