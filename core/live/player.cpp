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

}  // namespace

Player::Player(PlayerOptions options, std::function<void(const Delivery&)> deliver, std::function<void()> changed)
    : options_(std::move(options)),
      deliver_(std::move(deliver)),
      changed_(std::move(changed)),
      thread_([this] { run(); }) {}

Player::~Player() {
  {
    const Lock lock(mutex_);
    stopping_ = true;
    replaced_.cancel();
  }
  wake_.notify_all();
  thread_.join();
}

void Player::open(const SourceSpec& spec, const CameraMode& mode) {
  const Lock lock(mutex_);
  status_ = {.state = PlayerState::opening,
             .source_number = status_.source_number + 1,
             .spec = spec,
             .mode = {.loops = status_.mode.loops}};
  camera_mode_ = mode;
  numbering_.reset();
  std::exchange(replaced_, {}).cancel();
  wake_.notify_all();
  changed_();
}

void Player::set_playing(bool playing) {
  const Lock lock(mutex_);
  const bool at_the_end = status_.state == PlayerState::ready && playhead_.aim() >= last_frame();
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

int64_t Player::last_frame() const {
  const SourceInfo& source = status_.source;
  return source.kind == SourceKind::live || source.frames == 0 ? status_.mode.last
                                                               : std::min(status_.mode.last, source.frames - 1);
}

void Player::seek(int64_t index) {
  const Lock lock(mutex_);
  playhead_.request(std::clamp<int64_t>(index, 0, status_.source.frames > 0 ? status_.source.frames - 1 : INT64_MAX));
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
  return status_;
}

int64_t Player::position() const {
  const Lock lock(mutex_);
  return playhead_.aim();
}

void Player::run() {
  Lock lock(mutex_);
  while (true) {
    const auto requested = [&] { return stopping_ || status_.state == PlayerState::opening; };
    if (status_.state == PlayerState::failed && status_.spec.is_camera_or_stream() && !options_.lockstep_frames)
      wake_.wait_for(lock, seconds(seconds_to_reconnect), requested);
    else
      wake_.wait(lock, requested);
    if (stopping_) return;
    const CancelToken replaced = replaced_;
    try {
      play(*open_requested(replaced, lock), replaced, lock);
    } catch (const std::exception& error) {
      if (replaced.cancelled()) continue;
      status_.state = PlayerState::failed;
      status_.message = error.what();
    }
    changed_();
  }
}

std::unique_ptr<Source> Player::open_requested(const CancelToken& replaced, Lock& lock) {
  const Warn warn = [this](const std::string& message) {
    const Lock held(mutex_);
    status_.notice = message;
    changed_();
  };
  std::shared_ptr<const ResultOverlay> result_overlay;
  std::unique_ptr<Source> source =
      unlocked(lock, [&, spec = status_.spec, mode = camera_mode_, before = status_.source] {
        if (!before.camera_id.empty()) return open_camera(present_number(before), mode, replaced);
        if (spec.kind != SourceSpec::Kind::results) return open_source(spec, warn, mode, replaced);
        const auto result_file = ResultFile::open(spec.path, warn);
        const std::optional<SourceSpec> found = find_source(*result_file, spec.path);
        if (!found) fail("{}: its source '{}' is not in the same folder", spec.text, result_file->header.source.name);
        std::unique_ptr<Source> opened = open_source(*found, warn);
        if (const std::string other = explain_other_source(result_file->header.source, opened->info); !other.empty())
          throw Error(other);
        result_overlay = std::make_shared<ResultOverlay>(result_file, opened->info, warn);
        return opened;
      });
  replaced.throw_if_cancelled();
  status_.state = PlayerState::ready;
  status_.source = source->info;
  status_.result_overlay = result_overlay;
  if (result_overlay) numbering_ = result_overlay->result_file;
  if (source->info.kind == SourceKind::pictures && !options_.lockstep_frames) status_.playing = false;
  playhead_ = {};
  segment_ = {status_.source_number, segment_.number + 1};
  return source;
}

std::optional<Frame> Player::read(Source& source, const Playhead::Move& move, Lock& lock) {
  const SourceKind kind = source.info.kind;
  if (kind == SourceKind::pictures || (kind == SourceKind::video && move.cuts)) ++segment_.number;
  return unlocked(lock, [&, playing = status_.playing, known = numbering_] {
    std::optional<Frame> frame = read_frame(source, move.seeks ? move.requested : std::nullopt, known.get());
    if (frame && playing) options_.prepare(frame->image);
    return frame;
  });
}

void Player::play(Source& source, const CancelToken& replaced, Lock& lock) {
  const SourceInfo& info = source.info;
  const bool live = info.kind == SourceKind::live, paced = !info.real_time && !options_.lockstep_frames;
  const bool drained = live && !paced;  // A paused camera is still read, or it would resume with old frames.
  const auto called = [&] { return replaced.cancelled() || playhead_.has_request(); };
  const auto active = [&] { return called() || status_.playing || drained; };
  Pacer pacer;
  double speed = 1;
  for (int64_t delivered = 0; delivered != options_.lockstep_frames;) {
    if (!active()) pacer.restart();
    wake_.wait(lock, active);
    replaced.throw_if_cancelled();

    const bool comes_round = !playhead_.has_request() && playhead_.aim() >= status_.mode.last;
    if (comes_round && !status_.mode.loops) {
      status_.playing = false;
      changed_();
      continue;
    }
    if (comes_round) {  // The last frame is shown for its time first.
      wake_.wait_for(lock, seconds(1 / (std::max(info.fps, 1.0) * status_.mode.speed)), called);
      if (!playhead_.has_request() && status_.playing) playhead_.request(status_.mode.first);
      continue;
    }
    const Playhead::Move move = playhead_.move();
    if (move.requested) pacer.restart();
    const std::optional<Frame> frame = read(source, move, lock);
    replaced.throw_if_cancelled();
    status_.source.frames = info.frames;
    status_.source.damaged = info.damaged;
    if (!frame) {
      if (options_.lockstep_frames) break;
      if (live || move.requested == 0)
        fail("{}: {}", info.name, live ? "the stream ended" : "it can't be read any more");
      const bool was_playing = status_.playing;
      status_.playing &= status_.mode.loops;
      playhead_.run_out(info.frames, was_playing, status_.playing ? status_.mode.first : INT64_MAX);
      changed_();
      continue;
    }

    if (paced) {
      const double time =
          info.kind == SourceKind::pictures ? static_cast<double>(frame->index) * seconds_per_picture : frame->time;
      if (speed != status_.mode.speed) pacer.restart();
      speed = status_.mode.speed;
      wake_.wait_for(lock, seconds(pacer.delay(time / speed, steady_seconds())),
                     [&] { return called() || !status_.playing || status_.mode.speed != speed; });
      replaced.throw_if_cancelled();
    }
    if (drained && !status_.playing && !move.requested) continue;
    playhead_.arrive(frame->index);
    unlocked(lock, [this, delivery = Delivery{*frame, segment_, status_.result_overlay}] { deliver_(delivery); });
    ++delivered;
  }
  replaced.throw_if_cancelled();
  status_.ended = true;
}

}  // namespace posescope
