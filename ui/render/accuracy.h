#pragma once

#include "render/pages.h"
#include "results/labels.h"

// The pictures that `eval` saves.
namespace posescope {

struct Standing {
  QString model, where;  // `where` is the backend, and whatever must be said beside its time
  double ap, ms;
  bool simulated;  // so its time means nothing
};

/// A numbered point for each lane, and the key to them.
PaintPage accuracy_chart(const std::vector<Standing>& lanes, const QString& basis, const QString& origin);

/// Each lane's poses over the labels, side by side.
QImage labelled_picture(const cv::Mat& image, const LabelledPicture& labels, const std::vector<Standing>& lanes,
                        const std::vector<std::vector<Person>>& poses);

}  // namespace posescope
