#pragma once

#include "results/result.h"

// These are the two ways in which a result becomes OSC messages. docs/formats.md lists the addresses.
namespace posescope {

struct OscMessage {
  std::string path;
  std::vector<int64_t> integers{};  // These come before the floats.
  std::vector<float> floats{};
};

/// Returns a message for the frame, and one for each person and each of their parts, in pixels.
std::vector<OscMessage> whole_people(const Result& result);

/// Gives each lane, person and joint an address of its own, with floats from 0 to 1.
class JointLayout {
 public:
  std::vector<OscMessage> messages_of(const Result& result, bool mirror);

 private:
  /// Ids grow without end, and a patch needs fixed addresses. So each lane has numbered places, and this holds the id
  /// of whoever was last in each.
  std::map<int, std::vector<std::optional<int>>> places_;
};

}  // namespace posescope
