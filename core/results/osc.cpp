#include <lo/lo.h>

#include "base/error.h"
#include "base/text.h"
#include "results/formats.h"

namespace posescope {
namespace {

class OscWriter final : public Writer {
 public:
  OscWriter(const fs::path& url, const Header&) : url_(url.string()) {
    const size_t colon = url_.rfind(':'), host = std::string_view("osc://").size();
    const double port = parse_number(url_.substr(colon + 1)).value_or(0);
    if (!url_.starts_with("osc://") || colon <= host || port < 1 || port > 65535)
      fail("{}: an OSC output is like osc://127.0.0.1:9000", url_);
    address_.reset(lo_address_new(url_.substr(host, colon - host).c_str(), url_.substr(colon + 1).c_str()),
                   lo_address_free);
  }

  void write(const Result& result) override {
    const Message frame = message();
    for (const int64_t value : {int64_t{result.lane}, result.frame.index, int64_t{std::ssize(result.people)},
                                int64_t{result.frame.size().width}, int64_t{result.frame.size().height}}) {
      lo_message_add_int32(frame.get(), static_cast<int32_t>(value));
    }
    lo_message_add_float(frame.get(), static_cast<float>(result.frame.time));
    send("/posescope/frame", frame);
    for (const Person& person : result.people) {
      const Message pose = message_about(result, person);
      lo_message_add_float(pose.get(), person.score);
      for (const Keypoint& k : person.keypoints) {
        for (const float value : {k.at.x, k.at.y, k.score}) lo_message_add_float(pose.get(), value);
      }
      send("/posescope/person", pose);
      send_parts(result, person);
    }
  }

  std::string finish(Ending) override { return ""; }

 private:
  using Message = std::shared_ptr<std::remove_pointer_t<lo_message>>;
  static Message message() { return {lo_message_new(), lo_message_free}; }

  static Message message_about(const Result& result, const Person& person) {
    Message made = message();
    for (const int value : {result.lane, person.id}) lo_message_add_int32(made.get(), value);
    return made;
  }

  void send_parts(const Result& result, const Person& person) const {
    const auto send_points = [&](const std::string& name, const Points& points) {
      if (points.empty()) return;
      const Message part = message_about(result, person);
      for (const cv::Point3f& point : points) {
        for (const float value : {point.x, point.y, point.z}) lo_message_add_float(part.get(), value);
      }
      send("/posescope/" + name, part);
    };
    send_points("world", person.world);
    for (const PointSet& set : point_sets) send_points(set.name, person.*set.points);
    for (const std::vector<Point>& ring : person.mask) {
      // A datagram of macOS holds 9 KB, so a very ragged ring is thinned.
      constexpr size_t most_points = 800;
      const Message part = message_about(result, person);
      for (size_t i = 0; i < ring.size(); i += 1 + ring.size() / most_points) {
        for (const float value : {ring[i].x, ring[i].y}) lo_message_add_float(part.get(), value);
      }
      send("/posescope/mask", part);
    }
  }

  void send(const std::string& path, const Message& content) const {
    if (lo_send_message(address_.get(), path.c_str(), content.get()) < 0)
      fail("{}: {}", url_, lo_address_errstr(address_.get()));
  }

  std::string url_;
  std::shared_ptr<std::remove_pointer_t<lo_address>> address_;
};

}  // namespace

Format osc_format() { return {"osc", {}, "OSC", false, make_writer<OscWriter>, true}; }

}  // namespace posescope
