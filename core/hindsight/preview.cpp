#include "hindsight/preview.h"

#include "tracking/tracker.h"

namespace posescope {

void Preview::apply(Result& result) {
  sides_.apply(result.people, result.frame.time);
  signs_.apply(result.people, result.frame.time);
  if (places_ == 0) return;
  const auto weight_of = [&](const Pose& person) { return weights_.at(person.id.value()); };
  for (const Pose& person : result.people) weights_[person.id.value()] += prominence(person, result.frame.size());
  if (std::ssize(result.people) <= places_) return;
  change_people(result, [&](std::vector<Detection>& people) {
    std::ranges::stable_sort(people, std::greater(), weight_of);
    people.resize(places_);
    std::ranges::sort(people, {}, &Pose::id);
  });
}

}  // namespace posescope
