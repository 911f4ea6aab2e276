#pragma once

#include "base/callbacks.h"
#include "base/files.h"
#include "pose/person.h"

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
};

struct Labels {
  std::vector<LabelledPicture> pictures;  // in the order of their ids
  std::vector<int> joints;                // those of COCO's that the labels have

  int64_t people() const;   // who count
  int64_t ignored() const;  // the rest
};

/// Reads COCO's keypoint format a person at a time, so that outlines and the like take no memory.
Labels parse_labels(std::string_view text, const Warn& warn);
Labels read_labels(const fs::path& path, const Warn& warn);

}  // namespace posescope
