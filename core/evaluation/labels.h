#pragma once

#include "base/callbacks.h"
#include "base/files.h"
#include "pose/pose.h"

namespace posescope {

struct LabelledPerson {
  std::vector<Keypoint> keypoints;  // These are COCO's 17. One that is labelled scores 1, and the others 0.
  Box box;
  double area = 0;
  bool crowd = false;
  bool counts = false;  // A person counts if they are no crowd, and have a labelled joint.
};

struct LabelledPicture {
  std::string file;
  cv::Size size;  // The size is empty if the labels don't say.
  std::vector<LabelledPerson> people;
  std::vector<std::vector<Point>> ignore_regions{};  // Nobody was labelled in these polygons.
  bool normalised = false;                           // While this is set, the coordinates run from 0 to 1.

  /// Makes the labels those of the upright picture, which has this size. Returns false if they are for another size,
  /// and fails if they are for the picture lying on its side.
  bool fit_to(cv::Size upright);
};

struct Labels {
  std::vector<LabelledPicture> pictures;  // They are in the order of their ids.
  std::vector<int> joints;                // These are the places of COCO's joints that the labels have.

  int64_t people() const;   // Counts the people who are scored.
  int64_t ignored() const;  // Counts the crowds and the people without joints.
};

/// Reads a file in COCO's keypoint format, or a folder in YOLO's. Each picture's `file` then starts from the `pictures`
/// folder.
Labels read_labels(const fs::path& path, const fs::path& pictures, const Warn& warn);

/// Reads a person at a time, so that outlines and the like take no memory.
Labels parse_coco_labels(std::string_view text, const Warn& warn);

/// Reads a .txt for each picture, with a line for each person.
Labels read_yolo_labels(const fs::path& folder, const fs::path& pictures, const Warn& warn);

}  // namespace posescope
