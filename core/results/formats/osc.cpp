#include "results/formats/osc.h"

#include <algorithm>
#include <lo/lo.h>
#include <netdb.h>

#include "base/callbacks.h"
#include "base/error.h"
#include "base/text.h"
#include "results/formats/formats.h"

namespace posescope {
namespace {

/// The wait is long enough for the user to answer macOS's question.
constexpr double seconds_to_first_send = 60;

/// Processing's oscP5 reads 1,536 bytes of a datagram, and a network splits one of more than 1,472.
constexpr size_t small_datagram = 1400;

using LoMessage = std::shared_ptr<std::remove_pointer_t<lo_message>>;

LoMessage encode(const OscMessage& message) {
  LoMessage encoded(lo_message_new(), lo_message_free);
  for (const int64_t value : message.integers) lo_message_add_int32(encoded.get(), static_cast<int32_t>(value));
  for (const float value : message.floats) lo_message_add_float(encoded.get(), value);
  return encoded;
}

bool send_singly(lo_address address, const std::vector<OscMessage>& messages) {
  return std::ranges::all_of(messages, [&](const OscMessage& message) {
    return lo_send_message(address, message.path.c_str(), encode(message).get()) >= 0;
  });
}

/// Sends the messages in as few small bundles as hold them, and leaves out any that is too large for one.
bool send_bundled(lo_address address, const std::vector<OscMessage>& messages) {
  constexpr size_t bundle_header = 16, length_field = 4;
  for (auto message = messages.begin(); message != messages.end();) {
    const std::shared_ptr<std::remove_pointer_t<lo_bundle>> bundle(lo_bundle_new(LO_TT_IMMEDIATE),
                                                                   lo_bundle_free_recursive);
    for (size_t room = small_datagram - bundle_header; message != messages.end(); ++message) {
      const LoMessage encoded = encode(*message);
      const size_t size = length_field + lo_message_length(encoded.get(), message->path.c_str());
      if (size > small_datagram - bundle_header) continue;
      if (size > room) break;
      room -= size;
      lo_bundle_add_message(bundle.get(), message->path.c_str(), lo_message_clone(encoded.get()));
    }
    if (lo_send_bundle(address, bundle.get()) < 0) return false;
  }
  return true;
}

}  // namespace

OscWriter::OscWriter(const fs::path& url, const Header&) : url_(url.string()) {
  std::string place = url_;
  if (place.ends_with(osc_joints_suffix)) {
    place.resize(place.size() - osc_joints_suffix.size());
    joints_.emplace();
  }
  const size_t colon = place.rfind(':'), host = std::string_view("osc://").size();
  const std::string port = place.substr(colon + 1);
  const double number = parse_number(port).value_or(0);
  if (!place.starts_with("osc://") || colon <= host || number < 1 || number > 65535)
    fail("{}: an OSC output is like osc://127.0.0.1:9000, or that with {} at its end", url_, osc_joints_suffix);
  host_ = place.substr(host, colon - host);
  address_.reset(lo_address_new(host_.c_str(), port.c_str()), lo_address_free);
}

void OscWriter::write(const Result& result) {
  auto* const address = static_cast<lo_address>(address_.get());
  if (joints_ ? send_bundled(address, joints_->messages_of(result, mirror))
              : send_singly(address, whole_people(result))) {
    ++sent_;
    fault_.clear();
    return;
  }
  const char* cause = lo_address_errstr(address);
  fault_ = cause != nullptr ? cause : "it can't be sent";
  if (lost_++ == 0) {
    first_fault_ = fault_;
    first_fault_time_ = steady_seconds();
    if (sent_ == 0) require_known_host();
  }
  if (sent_ == 0 && steady_seconds() - first_fault_time_ > seconds_to_first_send) fail("{}: {}", url_, fault_);
}

void OscWriter::require_known_host() const {
  if (lower_case(host_).ends_with(".local")) return;  // macOS refuses to look these up too, while it asks.
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host_.c_str(), nullptr, nullptr, &found); error != 0)
    fail("{}: {}", url_, gai_strerror(error));
  freeaddrinfo(found);
}

std::string OscWriter::finish(Ending) {
  if (lost_ == 0) return "";
  if (sent_ == 0) fail("{}: {}", url_, first_fault_);
  return fmt::format("{}: {} of {} results could not be sent: {}", url_, lost_, lost_ + sent_, first_fault_);
}

Format osc_format(bool mirror) {
  const auto open = [mirror](const fs::path& url, const Header& header) {
    auto writer = std::make_unique<OscWriter>(url, header);
    writer->mirror = mirror;
    return writer;
  };
  return {"osc", {}, "OSC", false, open, true};
}

}  // namespace posescope
