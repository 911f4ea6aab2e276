#pragma once

#include "models/model.h"
#include "pose/sampling.h"

namespace posescope {

struct ScoredBox {
  float score;
  Box box;
  int64_t anchor;
};

/// A model that gives a box around each person in a frame or tile, which is letterboxed into its input.
class BoxModel : public Model {
 public:
  /// Ultralytics puts the picture in the middle, and the others at the top left.
  BoxModel(Graph network, const Sampling& sampling, bool centred);

  float nms_iou = 0.6F;  // NMS drops a box whose IoU with a better one is higher.

  Crop crop_around(const Box& box) const override;
  void fill_input(const cv::Mat& image, const Crop& crop, const Tensor& input) const override;

  /// Returns the boxes that NMS keeps, in the frame's pixels, the best first.
  std::vector<ScoredBox> boxes(const Outputs& outputs, const Crop& crop, float least_score) const;
  Point to_frame(Point in_input, const Crop& crop) const;

 protected:
  const Shape& output_shape(size_t index = 0) const { return graph.shape(graph.outputs[index]); }
  void expect(bool fits, std::string_view what) const;

  const cv::Size size_;

 private:
  /// These boxes are in the input's pixels.
  virtual std::vector<ScoredBox> hits(const Outputs& outputs, float least_score) const = 0;

  Sampling sampling_;
  bool centred_;
};

}  // namespace posescope
