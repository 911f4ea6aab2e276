#include "results/result.h"

namespace posescope {

std::vector<Sample> samples_of(const Result& result) {
  std::vector<Sample> samples;
  for (const Person& person : result.people)
    samples.push_back({person.id, angles_of(person), result.frame.index, result.frame.time});
  return samples;
}

void round_as_saved(Result& result) {
  const auto round = [](float& value, double steps) { value = static_cast<float>(rounded(value, steps)); };
  result.frame.time = rounded(result.frame.time, 1e6);
  for (Person& person : result.people) {
    round(person.score, 1e4);
    for (float* value : {&person.box.x, &person.box.y, &person.box.width, &person.box.height}) round(*value, 10);
    for (Keypoint& joint : person.keypoints) {
      round(joint.at.x, 1e3);
      round(joint.at.y, 1e3);
      round(joint.score, 1e4);
    }
  }
}

}  // namespace posescope
