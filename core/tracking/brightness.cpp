#include "tracking/brightness.h"

#include <vector>

namespace posescope {

cv::Mat1f brightness_of(const cv::Mat& image, int cells, int samples) {
  const int side = cells * samples;
  const auto place = [&](int index, int64_t length) { return static_cast<int>((2 * index + 1) * length / side / 2); };
  std::vector<int> columns(side);
  for (int x = 0; x < side; ++x) columns[x] = place(x, image.cols);
  cv::Mat1f small(cells, cells, 0.0F);
  for (int y = 0; y < side; ++y) {
    const auto* row = image.ptr<cv::Vec3b>(place(y, image.rows));
    for (int cell = 0; cell < cells; ++cell) {
      int sum = 0;
      for (int x = cell * samples; x < (cell + 1) * samples; ++x)
        sum += row[columns[x]][0] + row[columns[x]][1] + row[columns[x]][2];
      small(y / samples, cell) += static_cast<float>(sum) / static_cast<float>(3 * samples * samples);
    }
  }
  return small;
}

}  // namespace posescope
