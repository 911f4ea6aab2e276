#include "live/session.h"

#include "base/assign_if_changed.h"
#include "base/unlocked.h"

namespace posescope {

Session::Session(SessionOptions options, std::function<void()> changed)
    : engine(std::make_shared<Engine>(options.engine)),
      prepare_(std::move(options.prepare)),
      changed_(std::move(changed)),
      showing_{{options.pose}},
      lanes_(engine, showing_, changed_, std::bind_front(&Session::tell, this)),
      player_(std::bind_front(&Session::deliver, this), changed_) {}

bool Session::shows_clip(const PlayerStatus& player) const {
  const bool is_video = player.state == PlayerStatus::State::ready && player.source.kind == SourceKind::video;
  return player.result_overlay || (showing_.studies && is_video);
}

SessionView Session::view() const {
  const PlayerStatus player = player_.status();
  const std::lock_guard lock(mutex_);
  SessionView view = lanes_.view();
  view.player = player;
  view.options = showing_.pose;
  view.shows_clip = shows_clip(player);
  view.delivered = newest_.number;
  view.settled &= player.settled;
  // The source may have opened, and given its first frame, since the status was taken.
  const bool current =
      newest_.number > 0 && newest_.source_number == player.source_number && player.state == PlayerStatus::State::ready;
  if (current) view.frame = newest_.frame;
  for (LaneView& lane : view.lanes) {
    if (current && !view.shows_clip) continue;
    lane.forget_results();
    lane.disagreement = {};
    if (view.shows_clip && !lane.hidden) lane.id = 0;
  }
  if (!current || !view.shows_clip || clip_lanes_.empty()) return view;
  if (view.replays()) {
    view.lanes = clip_lanes_;
    view.settled = player.settled;
    return view;
  }
  // The analysis stands in the first lane's place, whose pickers choose its model.
  LaneView& lane = view.lanes[&view.main_lane() - view.lanes.data()];
  lane.info = clip_lanes_[0].info;
  lane.result = clip_lanes_[0].result;
  if (showing_.analysis) lane.spec = showing_.analysis->subject.lane;
  if (!clip_lanes_[0].message.empty()) lane.message = clip_lanes_[0].message;
  return view;
}

void Session::show(const std::function<void(Showing&)>& change) {
  {
    const std::lock_guard lock(mutex_);
    Showing changed = showing_;
    change(changed);
    if (!assign_if_changed(showing_, changed)) return;
    lanes_.want(showing_);
  }
  player_.repeat();
  changed_();
}

std::shared_ptr<void> Session::listen(Listener listener) {
  const std::lock_guard lock(listening_);
  const auto place = listeners_.insert(listeners_.end(), std::move(listener));
  return {&*place, [this, place](void*) {
            const std::lock_guard held(listening_);
            listeners_.erase(place);
          }};
}

void Session::tell(const Result& result, Origin origin) {
  const std::lock_guard lock(listening_);
  for (const Listener& listener : listeners_) listener(result, origin);
}

void Session::deliver(Delivery delivery) {
  const PlayerStatus player = player_.status();
  if (player.source_number != delivery.source_number) return;
  const bool repeats = delivery.number == newest_.number;
  delivery.frame.captured = repeats ? newest_.frame.captured : engine->options.clock();
  if (!repeats && player.playing) prepare_(delivery.frame.image);

  std::unique_lock lock(mutex_);
  if (!shows_clip(player)) {
    newest_ = delivery;
    clip_lanes_.clear();
    lanes_.deliver(delivery);
    lock.unlock();
    return playback_.reset();
  }
  lanes_.rest();
  const std::vector<LaneView> lanes =
      unlocked(lock, [&, showing = showing_] { return play_back(delivery, player, showing); });
  for (size_t place = 0; const LaneView& lane : lanes)
    tell(*lane.result, {delivery.source_number, lane.id, place++, repeats && !clip_lanes_.empty()});
  newest_ = delivery;
  clip_lanes_ = lanes;
  changed_();
}

/// Returns no lanes for a frame that the analysis has not reached.
std::vector<LaneView> Session::play_back(const Delivery& delivery, const PlayerStatus& player, Showing showing) {
  if (showing.source_number != delivery.source_number) showing = {static_cast<LiveLanes::Wants&>(showing)};
  const Analysis* analysis = showing.analysis.get();
  std::shared_ptr<const ResultFile> file;
  if (analysis != nullptr && delivery.frame.time < analysis->status().reached + same_time)
    file = analysis->poses(showing.pose.smooth, showing.pass);
  if (player.result_overlay) file = player.result_overlay->result_file;
  if (!file) return {};
  if (!playback_ || playback_->overlay.result_file != file)
    playback_.emplace(engine, ResultOverlay(file, player.source, ignore_warning));
  return playback_->show(delivery, showing);
}

}  // namespace posescope
