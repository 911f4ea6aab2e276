#include "media/slow_motion.h"

namespace posescope {
namespace {

class RealSeconds final : public Source {
 public:
  RealSeconds(std::unique_ptr<Source> played, SlowMotion slow_motion) : played_(std::move(played)) {
    info = played_->info;
    info.fps = played_->steady_fps() * slow_motion.factor;
    info.slow_motion = slow_motion;
  }

  std::optional<Frame> read() override {
    std::optional<Frame> frame = played_->read();
    info.frames = played_->info.frames;
    if (frame) frame->time /= info.slow_motion.factor;
    return frame;
  }

  void seek(int64_t index) override { played_->seek(index); }
  void seek_known(int64_t index, double time) override { played_->seek_known(index, time * info.slow_motion.factor); }
  void skip_to(double time) override { played_->skip_to(time * info.slow_motion.factor); }

 private:
  std::unique_ptr<Source> played_;
};

/// Android also tags ordinary videos, whose true rate falls to a half or a third of the tag in dim light.
bool is_slowed(double captured, double played) { return captured / played > (captured > 60 ? 1.8 : 3.5); }

SlowMotion slow_motion_of(Source& source, const SourceSpec& spec) {
  if (spec.slow_motion) return *spec.slow_motion;
  if (spec.capture_rate > 0) {
    require_capture_rate_applies(source.info);
    return {spec.capture_rate / source.steady_fps(), SlowMotion::Origin::user};
  }
  const double tagged = source.tagged_capture_rate();
  if (!is_slowed(tagged, source.info.fps) || !is_slowed(tagged, source.steady_fps())) return {};
  return {tagged / source.steady_fps(), SlowMotion::Origin::tag};
}

}  // namespace

std::unique_ptr<Source> in_real_seconds(std::unique_ptr<Source> source, const SourceSpec& spec) {
  const SlowMotion slow_motion = slow_motion_of(*source, spec);
  if (slow_motion == SlowMotion()) return source;
  return std::make_unique<RealSeconds>(std::move(source), slow_motion);
}

}  // namespace posescope
