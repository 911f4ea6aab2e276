#pragma once

#include <array>

#include "models/families.h"

// These are the RTMPose models and their detectors, as the author of rtmlib mirrors them on the hub.
namespace posescope {

struct Published {
  std::string name, title, family;
  std::string file;  // This is the path in the repository.
  int joints;        // A detector has 0 joints.
  int megabytes;
  std::string accuracy;
  std::string detector;  // The model is paired with this detector.
  std::string size;      // This is the input's size, in case the file leaves that free.
};

struct AdvisedModel {
  const char* name;
  double flops;  // This is one pass, from the multiply-adds that MMPose publishes.
};

/// These are offered to someone who wants more than the built-in model gives. The most accurate comes first.
constexpr std::array<AdvisedModel, 3> advised_models{
    {{"rtmpose-m", 3.86e9}, {"rtmpose-s", 1.36e9}, {"rtmpose-t", 0.72e9}}};
inline const std::string advised_detector = "yolox-tiny";

/// Returns the published model of this name, or null if there is none.
const Published* find_published(const std::string& name);

/// Returns the zip in the hub's cache or the network in rtmlib's, after downloading if it is in neither.
fs::path fetch_published(const Published& model, const Progress& progress);

std::vector<ListedModel> list_published(bool detectors);

}  // namespace posescope
