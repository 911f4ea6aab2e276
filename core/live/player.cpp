#include "live/player.h"

#include <algorithm>

#include "base/error.h"
#include "base/unlocked.h"
#include "media/cameras.h"
#include "media/fingerprint.h"
#include "offline/find_source.h"

namespace posescope {
namespace {

using PlayerState = PlayerStatus::State;

constexpr double seconds_per_picture = 2, seconds_to_reconnect = 1;

std::chrono::duration<double> seconds(double count) { return std::chrono::duration<double>(count); }

/// A camera may come back under another number, and meanwhile another camera may have its old one.
int present_number(const SourceInfo& camera) {
  const std::vector<Camera> cameras = list_cameras();
  const auto same = std::ranges::find(cameras, camera.camera_id, &Camera::id);
  if (same == cameras.end()) fail("{} is not connected: it may have been unplugged", camera.name);
  return same->number;
}

/// Opens saved results and the source that they are shown on. What it learns goes into `status`, also if it fails.
std::unique_ptr<Source> open_replay(PlayerStatus& status, const fs::path& located, const Warn& warn) {
  const auto result_file = ResultFile::open(status.spec.path, warn, status.spec.capture_rate);
  const SourceInfo& made = result_file->header.source;
  status.results_digest = whole_digest_of(status.spec.path);
  status.unlocated_results = status.spec.path;
  const std::optional<SourceSpec> found =
      located.empty() ? find_source(*result_file, status.spec.path) : source_around(*result_file, located);
  if (!found) fail("{}: its source '{}' was not found", status.spec.text, made.name);
  std::unique_ptr<Source> source = open_source(found->timed_as(made), warn);
  require_same_source(made, source->info, !located.empty());
  status.result_overlay = std::make_shared<ResultOverlay>(result_file, source->info, warn);
  status.frames_from = *found;
  status.unlocated_results.clear();
  return source;
}

}  // namespace

Player::Player(std::function<void(const Delivery&)> deliver, std::function<void()> changed)
    : deliver_(std::move(deliver)), changed_(std::move(changed)), thread_([this] { run(); }) {}

Player::~Player() {
  {
    const Lock lock(mutex_);
    stopping_ = true;
    replaced_.cancel();
  }
  wake_.notify_all();
  thread_.join();
}

void Player::open(const SourceSpec& spec, const OpenOptions& options) {
  const Lock lock(mutex_);
  if (status_.state == PlayerState::ready) kept_ = status_;
  if (!options.keep_present) kept_.reset();
  status_ = {.state = PlayerState::opening,
             .source_number = status_.attempts + 1,
             .spec = spec,
             .frames_from = spec,
             .attempts = status_.attempts + 1,
             .mode = {.loops = status_.mode.loops},
             .playing = !options.paused};
  open_options_ = options;
  std::exchange(replaced_, {}).cancel();
  wake_.notify_all();
  changed_();
}

void Player::set_playing(bool playing) {
  const Lock lock(mutex_);
  const bool at_the_end = status_.state == PlayerState::ready && playhead_.aim() >= status_.last_frame();
  if (playing && !status_.playing && at_the_end) playhead_.request(status_.mode.first);
  status_.playing = playing;
  wake_.notify_all();
  changed_();
}

void Player::set_mode(const PlayMode& mode) {
  const Lock lock(mutex_);
  status_.mode = mode;
  wake_.notify_all();
  changed_();
}

void Player::number_by(std::shared_ptr<const ResultFile> results, int64_t source_number) {
  const Lock lock(mutex_);
  if (source_number == status_.source_number) numbering_ = std::move(results);
}

void Player::seek(int64_t index) {
  const Lock lock(mutex_);
  playhead_.request(std::clamp<int64_t>(index, 0, status_.source.frames > 0 ? status_.source.frames - 1 : INT64_MAX));
  wake_.notify_all();
}

void Player::repeat() {
  const Lock lock(mutex_);
  must_repeat_ = true;
  wake_.notify_all();
}

void Player::skip(int frames) {
  Lock lock(mutex_);
  status_.playing = false;
  const int64_t index = playhead_.aim() + frames;
  lock.unlock();
  seek(index);
}

PlayerStatus Player::status() const {
  const Lock lock(mutex_);
  PlayerStatus status = status_;
  const bool is_busy = must_repeat_ || delivering_ || !playhead_.is_rolling();
  status.settled = status.state != PlayerState::opening && !(status.state == PlayerState::ready && is_busy);
  return status;
}

int64_t Player::position() const {
  const Lock lock(mutex_);
  return playhead_.aim();
}

void Player::run() {
  std::unique_ptr<Source> source;
  Lock lock(mutex_);
  while (true) {
    const auto requested = [&] { return stopping_ || status_.state == PlayerState::opening; };
    if (status_.state == PlayerState::failed && status_.spec.is_camera_or_stream())
      wake_.wait_for(lock, seconds(seconds_to_reconnect), requested);
    else
      wake_.wait(lock, requested);
    if (stopping_) break;
    const CancelToken replaced = replaced_;
    try {
      open_requested(source, replaced, lock);
      play(*source, replaced, lock);
    } catch (const std::exception& error) {
      if (replaced.cancelled()) continue;
      status_.state = PlayerState::failed;
      status_.message = error.what();
      changed_();
      unlocked(lock, [&] { source.reset(); });
    }
  }
  lock.unlock();
}

void Player::open_requested(std::unique_ptr<Source>& source, const CancelToken& replaced, Lock& lock) {
  const Warn warn = [this](const std::string& message) {
    const Lock held(mutex_);
    status_.notice = message;
    changed_();
  };
  PlayerStatus learnt = status_;
  try {
    // A camera can take seconds to close, so no source is closed under the lock.
    unlocked(lock, [&, options = open_options_, keeps = kept_.has_value()] {
      if (!keeps) source.reset();  // A camera must be closed before it can be opened again.
      std::unique_ptr<Source> opened;
      if (!learnt.source.camera_id.empty())
        opened = open_camera(present_number(learnt.source), options.camera_mode, replaced);
      else if (learnt.spec.kind == SourceSpec::Kind::results)
        opened = open_replay(learnt, options.located, warn);
      else
        opened = open_source(learnt.spec, warn, options.camera_mode, replaced);
      const Lock held(mutex_);
      replaced.throw_if_cancelled();
      std::swap(source, opened);
      kept_.reset();
    });
    replaced.throw_if_cancelled();
  } catch (const std::exception& error) {
    replaced.throw_if_cancelled();
    status_.unlocated_results = learnt.unlocated_results;
    if (!kept_) throw;
    return go_back(*source, error.what());
  }
  status_.state = PlayerState::ready;
  status_.source = source->info;
  status_.result_overlay = learnt.result_overlay;
  status_.results_digest = learnt.results_digest;
  status_.frames_from = learnt.frames_from;
  const ResultOverlay* saved = learnt.result_overlay.get();
  numbering_ = saved != nullptr && saved->goes_by_time() ? saved->result_file : nullptr;
  if (source->info.kind == SourceKind::pictures) status_.playing = false;
  playhead_ = {};
  const FrameRange range =
      open_options_.range.value_or(saved != nullptr ? saved->result_file->header.range : FrameRange());
  if (source->info.kind == SourceKind::video && range != FrameRange()) {
    status_.mode.first = std::min(range.first, status_.last_frame());
    status_.mode.last = range.last;
    playhead_.request(status_.mode.first);
  }
  ++segment_;
}

void Player::go_back(Source& source, const std::string& fault) {
  const PlayerStatus failed = std::exchange(status_, *std::exchange(kept_, std::nullopt));
  status_.notice = fault;
  status_.attempts = failed.attempts;
  status_.unlocated_results = failed.unlocated_results;
  // The source may have read past the frame on show, so it and the playhead both start again.
  const int64_t shown = std::exchange(playhead_, {}).aim();
  source.seek(0);
  playhead_.request(shown);
  changed_();
}

std::optional<Frame> Player::read(Source& source, const Playhead::Move& move, Lock& lock) {
  const SourceKind kind = source.info.kind;
  if (kind == SourceKind::pictures || (kind == SourceKind::video && move.cuts)) ++segment_;
  const std::optional<int64_t> sought = move.seeks ? move.requested : std::nullopt;
  return unlocked(lock, [&, known = numbering_] { return read_frame(source, sought, known.get()); });
}

void Player::deliver_last(Lock& lock) {
  must_repeat_ = false;
  delivering_ = true;
  const ScopeExit done([&] { delivering_ = false; });
  unlocked(lock, [&] { deliver_(last_); });
  if (!status_.playing) changed_();
}

void Player::play(Source& source, const CancelToken& replaced, Lock& lock) {
  const SourceInfo& info = source.info;
  const bool live = info.kind == SourceKind::live, paced = !info.real_time;
  const bool drained = live && !paced;  // A paused camera is still read, or it would resume with old frames.
  const auto called = [&] { return replaced.cancelled() || playhead_.has_request(); };
  const auto active = [&] { return called() || status_.playing || drained; };
  Pacer pacer;
  double speed = 1, spare_seconds = 0;
  while (true) {
    if (!active()) pacer.restart();
    wake_.wait(lock, [&] { return active() || must_repeat_; });
    replaced.throw_if_cancelled();
    if (must_repeat_ && !called() && !status_.playing) {
      deliver_last(lock);
      continue;
    }

    const bool comes_round = !playhead_.has_request() && playhead_.aim() >= status_.mode.last;
    if (comes_round && !status_.mode.loops) {
      status_.playing = false;
      changed_();
      continue;
    }
    if (comes_round) {  // The last frame is shown for its time first.
      wake_.wait_for(lock, seconds(1 / (std::max(info.played_fps(), 1.0) * status_.mode.speed)), called);
      if (!playhead_.has_request() && status_.playing) playhead_.request(status_.mode.first);
      continue;
    }
    // Decoding at once would take a core from the lanes, and spoil their times. So half of the wait comes before it.
    const double waited = std::exchange(spare_seconds, 0) / 2;
    if (wake_.wait_for(lock, seconds(waited), [&] { return called() || !active(); }) && !active()) continue;
    const Playhead::Move move = playhead_.move();
    if (move.requested) pacer.restart();
    const std::optional<Frame> frame = read(source, move, lock);
    replaced.throw_if_cancelled();
    status_.source.frames = info.frames;
    status_.source.damaged = info.damaged;
    if (!frame && live && !info.real_time) {  // A pipe stays on its last frame.
      status_.playing = false;
      playhead_.arrive(last_.frame.index);
      changed_();
      continue;
    }
    if (!frame) {
      if (live || move.requested == 0)
        fail("{}: {}", info.name, live ? "the stream ended" : "it can't be read any more");
      const bool was_playing = status_.playing;
      status_.playing &= status_.mode.loops;
      playhead_.run_out(info.frames, was_playing, status_.playing ? status_.mode.first : INT64_MAX);
      changed_();
      continue;
    }

    if (paced) {
      const double time = info.kind == SourceKind::pictures ? static_cast<double>(frame->index) * seconds_per_picture
                                                            : frame->time * info.slow_motion.factor;
      if (speed != status_.mode.speed) pacer.restart();
      speed = status_.mode.speed;
      const double delay = pacer.delay(time / speed, steady_seconds());
      spare_seconds = std::min(waited + delay, 1 / std::max(info.played_fps(), 1.0));
      wake_.wait_for(lock, seconds(delay), [&] { return called() || !status_.playing || status_.mode.speed != speed; });
      replaced.throw_if_cancelled();
    }
    if (drained && !status_.playing && !move.requested) continue;
    playhead_.arrive(frame->index);
    const double interval = info.fps > 0 ? 1 / (info.played_fps() * speed) : 0;
    last_ = {*frame, status_.source_number, segment_, last_.number + 1, interval, live};
    deliver_last(lock);
  }
}

}  // namespace posescope
