#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "media/source.h"

namespace posescope {
namespace {

class NewestFrames final : public Source {
 public:
  explicit NewestFrames(std::unique_ptr<Source> live) : live_(std::move(live)) {
    info = live_->info;
    thread_ = std::thread([this] { drain(); });
  }

  ~NewestFrames() override {
    stopping_ = true;
    thread_.join();
  }

  std::optional<Frame> read() override {
    std::unique_lock lock(mutex_);
    arrived_.wait(lock, [&] { return newest_ || ended_; });
    info.damaged = damaged_;
    if (!newest_ && fault_) std::rethrow_exception(fault_);
    return std::exchange(newest_, std::nullopt);
  }

 private:
  void drain() {
    for (bool ended = false; !ended && !stopping_;) {
      std::optional<Frame> frame;
      std::exception_ptr fault;
      try {
        frame = live_->read();
      } catch (const std::exception&) {
        fault = std::current_exception();
      }
      const std::lock_guard lock(mutex_);
      ended_ = ended = !frame;
      fault_ = fault;
      damaged_ = live_->info.damaged;
      if (frame) newest_ = std::move(frame);
      arrived_.notify_one();
    }
  }

  std::unique_ptr<Source> live_;
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::optional<Frame> newest_;
  std::exception_ptr fault_;
  int64_t damaged_ = 0;
  bool ended_ = false;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

}  // namespace

std::unique_ptr<Source> newest_frames(std::unique_ptr<Source> live) {
  return std::make_unique<NewestFrames>(std::move(live));
}

}  // namespace posescope
