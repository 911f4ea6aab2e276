#pragma once

#include "models/decoders/box_model.h"
#include "models/detector.h"

namespace posescope {

/// A detector of whole bodies. Its boxes can confirm a track whose pose is poorly seen, and set its crop right.
class BodyDetector : public Detector {
 public:
  using Detector::Detector;

  void search(const SearchSubject& subject) const final;
};

/// Finds people for `model` with `finder`.
std::shared_ptr<Detector> box_detector(std::shared_ptr<const BoxModel> finder, std::shared_ptr<const PoseModel> model);

}  // namespace posescope
