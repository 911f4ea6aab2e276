#pragma once

#include "results/formats/osc_layouts.h"

namespace posescope {

/// A URL that ends so asks for the `JointLayout`.
constexpr std::string_view osc_joints_suffix = "/joints";

/// Sends results over UDP. A failed send loses only its frame, since a network comes and goes, and macOS refuses every
/// datagram while it asks the user about the local network.
class OscWriter final : public Writer {
 public:
  OscWriter(const fs::path& url, const Header& header);

  bool mirror = false;  // Only the `JointLayout` is mirrored.

  /// Fails if the host is unknown, or if nothing at all has been sent after a minute.
  void write(const Result& result) override;

  /// Fails if nothing was sent.
  std::string finish(Ending ending) override;

  /// Returns why the last result was not sent, or "".
  const std::string& fault() const { return fault_; }

 private:
  void require_known_host() const;

  std::string url_, host_;
  std::shared_ptr<void> address_;  // This is an address of liblo's.
  std::optional<JointLayout> joints_;
  std::string fault_, first_fault_;
  double first_fault_time_ = 0;
  int64_t sent_ = 0, lost_ = 0;  // These count results.
};

}  // namespace posescope
