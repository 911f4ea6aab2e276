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
      const Message pose = message();
      lo_message_add_int32(pose.get(), result.lane);
      lo_message_add_int32(pose.get(), person.id);
      lo_message_add_float(pose.get(), person.score);
      for (const Keypoint& k : person.keypoints) {
        for (const float value : {k.at.x, k.at.y, k.score}) lo_message_add_float(pose.get(), value);
      }
      send("/posescope/person", pose);
    }
  }

  std::string finish(Ending) override { return ""; }

 private:
  using Message = std::shared_ptr<std::remove_pointer_t<lo_message>>;
  static Message message() { return {lo_message_new(), lo_message_free}; }

  void send(const char* path, const Message& content) const {
    if (lo_send_message(address_.get(), path, content.get()) < 0)
      fail("{}: {}", url_, lo_address_errstr(address_.get()));
  }

  std::string url_;
  std::shared_ptr<std::remove_pointer_t<lo_address>> address_;
};

}  // namespace

Format osc_format() { return {"osc", {}, "OSC", false, make_writer<OscWriter>, true}; }

}  // namespace posescope
