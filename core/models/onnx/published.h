#pragma once

#include "models/families.h"

// The RTMPose models and their detectors, as the author of rtmlib mirrors them on the hub.
namespace posescope {

struct Published {
  std::string name, title;
  std::string file;  // in the repository
  int joints;        // 0 for a detector
  int megabytes;
  std::string accuracy;
  std::string detector;  // that it is paired with
  std::string size;      // of its input, in case the file leaves that free
};

/// What is offered to someone who wants more than the default finds.
inline const std::string advised_model = "rtmpose-m", advised_detector = "yolox-tiny";

/// Null for any other name.
const Published* find_published(const std::string& name);

/// The zip in the hub's cache or the network in rtmlib's, after downloading if it is in neither.
fs::path fetch_published(const Published& model, const Progress& progress);

std::vector<ListedModel> list_published(bool detectors);

}  // namespace posescope
