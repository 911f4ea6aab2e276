#pragma once

#include "results/result.h"

namespace posescope {

/// Sends results over UDP. A failed send loses only its frame, since a network comes and goes, and macOS refuses every
/// datagram while it asks the user about the local network.
class OscWriter final : public Writer {
 public:
  OscWriter(const fs::path& url, const Header& header);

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
  std::string fault_, first_fault_;
  double first_fault_time_ = 0;
  int64_t sent_ = 0, lost_ = 0;  // These count results.
};

}  // namespace posescope
