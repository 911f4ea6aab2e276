#include "pose/parts.h"

#include <algorithm>

#include "base/error.h"

namespace posescope {

Parts Parts::named(const std::vector<std::string>& names) {
  Parts parts;
  for (const std::string& name : names) {
    const auto* part = std::ranges::find_if(all_parts, [&](const auto& entry) { return entry.first == name; });
    if (part == all_parts.end()) fail("there is no part '{}'; the parts are world, hands, face and mask", name);
    parts.*part->second = true;
  }
  return parts;
}

std::vector<std::string> Parts::names() const {
  std::vector<std::string> names;
  for (const auto& [name, part] : all_parts) {
    if (this->*part) names.emplace_back(name);
  }
  return names;
}

Parts Parts::without(const Parts& other) const {
  Parts rest = *this;
  for (const auto& [name, part] : all_parts) rest.*part &= !(other.*part);
  return rest;
}

}  // namespace posescope
