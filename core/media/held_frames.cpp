#include "media/held_frames.h"

namespace posescope {
namespace {

class HeldSource final : public Source {
 public:
  HeldSource(const SourceInfo& live, std::vector<Frame> frames) : frames_(std::move(frames)) {
    info = live;
    info.kind = SourceKind::video;
    info.real_time = false;
    info.frames = std::ssize(frames_);
  }

  std::optional<Frame> read() override {
    if (next_ >= info.frames) return std::nullopt;
    return frames_[next_++];
  }
  void seek(int64_t index) override { next_ = index; }

 private:
  std::vector<Frame> frames_;
  int64_t next_ = 0;
};

}  // namespace

void HeldFrames::add(const Frame& frame) {
  if (fullness() >= 1) return;
  frames_.push_back(frame);
  bytes_ += static_cast<double>(frame.image.total() * frame.image.elemSize());
}

double HeldFrames::fullness() const {
  return std::min(1.0,
                  std::max(static_cast<double>(frames_.size()) / static_cast<double>(count_), bytes_ / most_bytes));
}

std::unique_ptr<Source> HeldFrames::open() const { return std::make_unique<HeldSource>(info_, frames_); }

}  // namespace posescope
