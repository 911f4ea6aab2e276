#include "models/known_picture.h"

#include <opencv2/imgproc.hpp>

#include "base/error.h"
#include "base/input_file.h"
#include "base/limits.h"
#include "hub/archive.h"

namespace posescope {

namespace {

/// These are COCO's joints, model-labelled: the median of YOLO11n-pose, YOLO26n-pose and PP-TinyPose in ONNX Runtime.
const std::vector<Point> known_joints{{650, 107}, {657, 100}, {644, 101}, {669, 102}, {633, 107}, {690, 153},
                                      {618, 153}, {701, 212}, {609, 212}, {704, 261}, {596, 264}, {677, 274},
                                      {633, 273}, {682, 352}, {620, 352}, {677, 434}, {627, 436}};

/// The archive holds bare pixels, so that the installed library needs no decoder of pictures or videos.
cv::Mat read_pixels(const fs::path& path) {
  const Bytes pixels = Archive(read_file(path, limits::file_bytes)).read("1000x600.bgr");
  cv::Mat image(600, 1000, CV_8UC3);
  if (pixels.view.size() != image.total() * image.elemSize()) fail("{}: it is damaged", path.string());
  std::ranges::copy(pixels.view, image.ptr<char>());
  return image;
}

/// Doubles each colour's distance from grey, and scales the contrast of the greys.
cv::Mat vivid(const cv::Mat& image, float contrast) {
  cv::Matx34f mix;
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 3; ++column) mix(row, column) = (contrast - 2) / 3 + (row == column ? 2.0F : 0.0F);
    mix(row, 3) = 128 * (1 - contrast);
  }
  cv::Mat changed;
  cv::transform(image, changed, mix);
  return changed;
}

cv::Mat blurred(const cv::Mat& image) {
  cv::Mat small, large;
  cv::resize(image, small, image.size() / 4, 0, 0, cv::INTER_AREA);
  cv::resize(small, large, image.size());
  return large;
}

}  // namespace

KnownPicture read_known_picture() {
  const cv::Mat image = read_pixels(data_folder() / "known-picture.zip");
  Pose person{.score = 1, .box = {590, 75, 130, 377}, .skeleton = usual_skeleton(std::ssize(known_joints))};
  for (const Point at : known_joints) person.keypoints.push_back({at, 1});
  return {{image, vivid(blurred(image), 1), vivid(image, 0.5F)}, person};
}

}  // namespace posescope
