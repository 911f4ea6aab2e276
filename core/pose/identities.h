#pragma once

#include <opencv2/core/mat.hpp>

#include "pose/person.h"

namespace posescope {

/// Decides who is who, from where each person was heading and what colours they wear. An id is never used twice.
class Identities {
 public:
  /// Gives each person the id of an earlier one, or a new id.
  void assign(std::vector<Person>& people, const cv::Mat& image, double time);

  /// Those who were seen within the last moments but are not among `present`, moved to where they should be by now.
  std::vector<Person> missing(const std::vector<Person>& present, double time) const;

  void forget() { known_.clear(); }

 private:
  using Colours = std::array<cv::Vec3f, 3>;  // of the chest, the belly and the thighs

  struct Known {
    Person person;
    double seen = 0;
    Point velocity;
    Colours colours;
  };

  static Colours colours_of(const Person& person, const cv::Mat& image);
  static float mismatch(const Known& known, const Person& person, const Colours& colours, double time);

  std::vector<Known> known_;
  int next_id_ = 1;
};

}  // namespace posescope
