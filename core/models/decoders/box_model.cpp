#include "models/decoders/box_model.h"

#include <opencv2/imgproc.hpp>

#include "base/error.h"

namespace posescope {
namespace {

// Ultralytics pads with this grey, and keeps this many boxes.
constexpr int grey = 114;
constexpr size_t most_people = 300;

}  // namespace

BoxModel::BoxModel(Graph network, const Sampling& sampling, bool centred)
    : size_(picture_size(network)), sampling_(sampling), centred_(centred) {
  graph = std::move(network);
  output_names = {"boxes", "scores"};
  start_score = 0.3F;
}

Crop BoxModel::crop_around(const Box& box) const {
  const cv::Size2f size(size_);
  const float scale = std::min(size.width / box.width, size.height / box.height);
  const auto margin = [&](float room, float used) {
    return centred_ ? std::floor((room - std::round(used * scale)) / 2) : 0;
  };
  const Point corner = box.tl() - Point(margin(size.width, box.width), margin(size.height, box.height)) / scale;
  return {corner + Point(size) / (2 * scale), size / scale};
}

/// Letterboxes the picture with OpenCV's resizing and each maker's rounding, which are what the networks were trained
/// on.
void BoxModel::fill_input(const cv::Mat& image, const Crop& crop, const Tensor& input) const {
  const Point corner = crop.to_frame({0, 0});
  const float scale = static_cast<float>(size_.width) / crop.size.width;
  const cv::Rect seen = cv::Rect(cv::Point(corner), cv::Point(crop.to_frame({1, 1}))) & cv::Rect({}, image.size());
  const auto scaled = [&](int length) {
    return static_cast<int>(static_cast<float>(length) * scale + (centred_ ? 0.5F : 1e-3F));
  };
  const cv::Rect place =
      cv::Rect(cv::Point((Point(seen.tl()) - corner) * scale), cv::Size(scaled(seen.width), scaled(seen.height))) &
      cv::Rect({}, size_);
  cv::Mat picture(size_, CV_8UC3, cv::Scalar::all(grey));
  if (!place.empty()) cv::resize(image(seen), picture(place), place.size(), 0, 0, cv::INTER_LINEAR);
  std::array<cv::Mat, 3> planes;
  cv::split(picture, planes.data());
  // The planes are made where the network wants them, unless it wants them interleaved.
  const bool interleaved = has_channels_last(input.shape);
  std::array<cv::Mat, 3> channels;
  for (int64_t colour = 0; colour < 3; ++colour) {
    const int64_t channel = sampling_.bgr ? 2 - colour : colour;
    if (!interleaved) channels[channel] = cv::Mat(size_, CV_32F, input.floats() + channel * size_.area());
    planes[2 - colour].convertTo(channels[channel], CV_32F, sampling_.scale[colour], sampling_.offset[colour]);
  }
  if (interleaved) cv::merge(channels.data(), 3, cv::Mat(size_, CV_32FC3, input.floats()));
}

void BoxModel::expect(bool fits, std::string_view what) const {
  if (!fits) fail("expected {}, but the network gives shape {}", what, to_string(output_shape()));
}

Point BoxModel::to_frame(Point in_input, const Crop& crop) const {
  return crop.to_frame({in_input.x / static_cast<float>(size_.width), in_input.y / static_cast<float>(size_.height)});
}

std::vector<ScoredBox> BoxModel::boxes(const Outputs& outputs, const Crop& crop, float least_score) const {
  std::vector<ScoredBox> all = hits(outputs, least_score), kept;
  std::ranges::stable_sort(all, std::greater(), &ScoredBox::score);
  for (const ScoredBox& hit : all) {
    if (kept.size() == most_people) break;
    const auto covers = [&](const ScoredBox& better) { return iou(better.box, hit.box) > nms_iou; };
    if (std::isfinite(hit.box.area()) && !hit.box.empty() && std::ranges::none_of(kept, covers)) kept.push_back(hit);
  }
  for (ScoredBox& hit : kept) hit.box = {to_frame(hit.box.tl(), crop), to_frame(hit.box.br(), crop)};
  return kept;
}

}  // namespace posescope
