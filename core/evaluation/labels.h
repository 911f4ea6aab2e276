#pragma once

#include "base/callbacks.h"
#include "base/files.h"
#include "pose/pose.h"

namespace posescope {

struct LabelledPerson {
  std::vector<Keypoint> keypoints;  // COCO's 17. One that is labelled scores 1, and the others 0
  Box box;
  double area = 0;
  bool crowd = false;
  bool counts = false;  // they are no crowd, and have a labelled joint
};

struct LabelledPicture {
  std::string file;
  cv::Size size;  // empty if the labels don't say
  std::vector<LabelledPerson> people;
  std::vector<std::vector<Point>> ignore_regions{};  // polygons in which nobody was labelled
  bool normalised = false;                           // its coordinates still run from 0 to 1

  /// Makes the labels those of the upright picture, which has this size. Returns false if they are for another size,
  /// and fails if they are for the picture lying on its side.
  bool fit_to(cv::Size upright);
};

struct Labels {
  std::vector<LabelledPicture> pictures;  // in the order of their ids
  std::vector<int> joints;                // those of COCO's that the labels have

  int64_t people() const;   // who count
  int64_t ignored() const;  // the rest
};

/// A file in COCO's keypoint format, or a folder in YOLO's. Each picture's `file` then starts from the `pictures`
/// folder.
Labels read_labels(const fs::path& path, const fs::path& pictures, const Warn& warn);

/// Reads a person at a time, so that outlines and the like take no memory.
Labels parse_coco_labels(std::string_view text, const Warn& warn);

/// A .txt for each picture, with a line for each person.
Labels read_yolo_labels(const fs::path& folder, const fs::path& pictures, const Warn& warn);

}  // namespace posescope
