#include "offline/analysis.h"

#include "inference/pipeline.h"
#include "media/source.h"
#include "pose/pose_nms.h"

namespace posescope {

void Analysis::attempt(const std::function<void()>& work) {
  std::string fault;
  try {
    work();
  } catch (const std::exception& error) {
    fault = error.what();
  }
  const std::lock_guard lock(mutex_);
  status_.fault = fault;
  status_.ended = true;
  ended_.notify_all();
}

void Analysis::add(const Result& result) {
  AnalysedFrame frame{result.frame.index, result.frame.time, samples_of(result)};
  const std::lock_guard lock(mutex_);
  fresh_.push_back(std::move(frame));
  ++status_.frames;
  status_.reached = result.frame.time;
}

void Analysis::read(const CancelToken& cancel) {
  attempt([&] {
    for (const int64_t frame : result_file_->frames()) {
      cancel.throw_if_cancelled();
      add(result_file_->results(frame).at(0));
    }
  });
}

void Analysis::process(const std::shared_ptr<Engine>& engine, const SourceSpec& source, const LaneSpec& lane,
                       const PoseOptions& pose, int64_t most_frames, const CancelToken& cancel) {
  attempt([&] {
    Pipeline pipeline(engine, {lane}, pose, [&](const std::string&, double) { cancel.throw_if_cancelled(); });
    const auto video = open_source(source, [&](const std::string& warning) {
      const std::lock_guard lock(mutex_);
      status_.warnings.push_back(warning);
    });
    // Decoding takes its turn too, since on few cores it would slow a network that ran beside it.
    const auto read = [&, &processor = engine->options.find_backend("cpu")] {
      cancel.throw_if_cancelled();
      const DeviceLock device_lock = engine->lock_device(processor, cancel, Priority::background);
      return video->read();
    };
    for (int64_t done = 0; done < most_frames; ++done) {
      const std::optional<Frame> frame = read();
      if (!frame) break;
      Result result = pipeline.process(*frame, SourceKind::video, cancel, Priority::background).at(0);
      round_as_saved(result);
      growing_->append(result);
      add(result);
    }
  });
}

Analysis::Status Analysis::status() const {
  const std::lock_guard lock(mutex_);
  return status_;
}

std::vector<AnalysedFrame> Analysis::take_frames() {
  const std::lock_guard lock(mutex_);
  return std::exchange(fresh_, {});
}

Analysis::Status Analysis::wait_for(double time, const Progress& progress) const {
  const SourceInfo& source = result_file_->header.source;
  const double length = std::min(time, static_cast<double>(source.frames) / source.fps);
  std::unique_lock lock(mutex_);
  while (
      !ended_.wait_for(lock, std::chrono::milliseconds(50), [&] { return status_.ended || status_.reached >= time; }))
    progress("Analysing", length > 0 ? std::clamp(status_.reached / length, 0.0, 1.0) : 0);
  return status_;
}

void take_ids(std::vector<Detection>& live, const std::vector<Detection>& analysed) {
  std::vector<std::tuple<float, Detection*, int>> pairs;
  for (Detection& person : live) {
    person.provisional_id = person.id;
    person.id.reset();
    for (const Detection& known : analysed) {
      if (const float shared = iou(person.box, known.box); shared > same_person_iou)
        pairs.emplace_back(shared, &person, known.id.value());
    }
  }
  std::ranges::sort(pairs, std::greater());
  for (const auto& [shared, person, id] : pairs) {
    if (person->id || has_id(live, id)) continue;
    person->id = id;
    person->provisional_id.reset();
  }
}

}  // namespace posescope
