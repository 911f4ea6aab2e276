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

struct OscMessage {
  std::string path;
  std::shared_ptr<std::remove_pointer_t<lo_message>> content{lo_message_new(), lo_message_free};

  void add_integers(std::initializer_list<int64_t> values) const {
    for (const int64_t value : values) lo_message_add_int32(content.get(), static_cast<int32_t>(value));
  }
  void add_floats(std::initializer_list<float> values) const {
    for (const float value : values) lo_message_add_float(content.get(), value);
  }
};

void add_messages_of(const Pose& person, int lane, std::vector<OscMessage>& messages) {
  const auto begin = [&](const std::string& name) {
    messages.push_back({"/posescope/" + name});
    messages.back().add_integers({lane, saved_id(person)});
    return messages.back();
  };
  const OscMessage pose = begin("person");
  pose.add_floats({person.score});
  for (const Keypoint& k : person.keypoints) pose.add_floats({k.at.x, k.at.y, k.score});

  const auto add_points = [&](const std::string& name, const Points& points) {
    if (points.empty()) return;
    const OscMessage part = begin(name);
    for (const cv::Point3f& point : points) part.add_floats({point.x, point.y, point.z});
  };
  add_points("world", person.world);
  for (const PointSet& set : point_sets) add_points(set.name, person.*set.points);
  for (const std::vector<Point>& ring : person.mask) {
    // A datagram of macOS holds 9 KB, so a very ragged ring is thinned.
    constexpr size_t most_points = 800;
    const OscMessage part = begin("mask");
    for (size_t i = 0; i < ring.size(); i += 1 + ring.size() / most_points) part.add_floats({ring[i].x, ring[i].y});
  }
}

std::vector<OscMessage> messages_of(const Result& result) {
  const OscMessage frame{"/posescope/frame"};
  const cv::Size size = result.frame.size();
  frame.add_integers({result.lane, result.frame.index, std::ssize(result.people), size.width, size.height});
  frame.add_floats({static_cast<float>(result.frame.time)});
  std::vector messages{frame};
  for (const Pose& person : result.people) add_messages_of(person, result.lane, messages);
  return messages;
}

}  // namespace

OscWriter::OscWriter(const fs::path& url, const Header&) : url_(url.string()) {
  const size_t colon = url_.rfind(':'), host = std::string_view("osc://").size();
  const double port = parse_number(url_.substr(colon + 1)).value_or(0);
  if (!url_.starts_with("osc://") || colon <= host || port < 1 || port > 65535)
    fail("{}: an OSC output is like osc://127.0.0.1:9000", url_);
  host_ = url_.substr(host, colon - host);
  address_.reset(lo_address_new(host_.c_str(), url_.substr(colon + 1).c_str()), lo_address_free);
}

void OscWriter::write(const Result& result) {
  auto* const address = static_cast<lo_address>(address_.get());
  const auto send = [&](const OscMessage& message) {
    return lo_send_message(address, message.path.c_str(), message.content.get()) >= 0;
  };
  if (std::ranges::all_of(messages_of(result), send)) {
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

Format osc_format() { return {"osc", {}, "OSC", false, make_writer<OscWriter>, true}; }

}  // namespace posescope
