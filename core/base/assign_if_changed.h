#pragma once

namespace posescope {

/// Assigns `value` to `kept`, and returns whether that changed it.
template <class Kept, class Value>
bool assign_if_changed(Kept& kept, const Value& value) {
  if (kept == value) return false;
  kept = value;
  return true;
}

}  // namespace posescope
