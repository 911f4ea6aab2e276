#include "results/excerpt.h"

namespace posescope {

Names corrected(Names names, const std::vector<Correction>& corrections) {
  using Kind = Correction::Kind;
  for (const Correction& change : corrections) {
    if (change.kind == Kind::exchange) continue;
    if (change.kind == Kind::merge && names.contains(change.id))
      names.emplace(change.other.value(), names.at(change.id));
    names.erase(change.id);
    if (!change.name.empty()) names[change.id] = change.name;
  }
  return names;
}

Names Excerpt::names_from(const Names& names) const {
  Names wanted = corrected(names, corrections);
  std::erase_if(wanted, [&](const auto& entry) { return person && entry.first != person; });
  return wanted;
}

std::vector<Result> Excerpt::of(std::vector<Result> results) const {
  if (results.empty() || !period.begun(results[0].frame.time)) return {};
  for (Result& result : results) {
    remove_parts(result, unwanted_parts);
    change_people(result, [&](std::vector<Detection>& people) {
      correct(people, result.frame.index, corrections);
      std::erase_if(people, [&](const Detection& one) { return person && one.id != person; });
    });
  }
  return results;
}

}  // namespace posescope
