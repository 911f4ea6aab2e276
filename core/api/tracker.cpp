#include "base/limits.h"
#include "base/text.h"
#include "boundary.h"
#include "inference/engine.h"
#include "inference/scene.h"

namespace posescope {
namespace {

/// The search is paced by the frames' times, so with a clock that has stopped it would never find a newcomer.
constexpr int most_frames_at_one_time = 30;

/// Returns the caller's own pixels where they lie as OpenCV's do, and otherwise a copy.
cv::Mat image_of(const ArrayView& frame) {
  const Tensor pixels = api::tensor_of(frame);
  if (pixels.type != DType::u8)
    api::refuse("a frame must be uint8, with levels from 0 to 255, but this is {}", info(pixels.type).name);
  const Shape& shape = pixels.shape;
  if (shape.size() == 2 || (shape.size() == 3 && shape[2] == 1))
    api::refuse("a frame must have blue, green and red, but this is grey, with the shape {}", to_string(shape));
  if (shape.size() != 3 || shape[2] != 3)
    api::refuse("a frame must have the shape height, width, 3, but this has {}", to_string(shape));
  api::as_argument([&] { check_picture_size(shape[1], shape[0]); });

  const cv::Size size(static_cast<int>(shape[1]), static_cast<int>(shape[0]));
  const int64_t row = pixels.strides[0];
  // Crops are sampled with offsets of 32 bits.
  if (pixels.strides[2] == 1 && pixels.strides[1] == 3 && row >= 3 * shape[1] && row < INT32_MAX / shape[0])
    return {size, CV_8UC3, pixels.data, static_cast<size_t>(row)};
  cv::Mat image(size, CV_8UC3);
  copy(pixels, Tensor::view(DType::u8, shape, image.data));
  return image;
}

Person::Points public_points(const Points& points) {
  Person::Points copied;
  for (const cv::Point3f& point : points) copied.push_back({point.x, point.y, point.z});
  return copied;
}

Person public_person(const Pose& pose) {
  Person person{.id = pose.id.value(),
                .score = pose.score,
                .box = {pose.box.x, pose.box.y, pose.box.width, pose.box.height},
                .world = public_points(pose.world),
                .left_hand = public_points(pose.left_hand),
                .right_hand = public_points(pose.right_hand),
                .face = public_points(pose.face)};
  for (const Keypoint& joint : pose.keypoints) person.keypoints.push_back({joint.at.x, joint.at.y, joint.score});
  for (const std::vector<Point>& ring : pose.mask) {
    person.mask.emplace_back();
    for (const Point point : ring) person.mask.back().push_back({point.x, point.y});
  }
  return person;
}

std::vector<std::string> doubts_about(const Lane& lane, const Parts& wanted) {
  std::vector<std::string> doubts;
  const LaneInfo described = lane.info(wanted);
  if (!described.warning.empty()) doubts.push_back(described.warning);
  if (const Parts lacking = wanted.without(described.parts); lacking != Parts())
    doubts.push_back(fmt::format("{} gives no {}", described.model, join(lacking.names(), " or ")));
  if (!lane.detector && !lane.spec.detector.empty())
    doubts.push_back(fmt::format("the detector is not used, since {} finds people itself", described.model));
  if (lane.backend.simulated) doubts.push_back(fmt::format("{} is {}", lane.backend.name, lane.backend.caveat));
  return doubts;
}

}  // namespace

struct Tracker::State {
  /// Holds what is remembered from one frame to the next.
  struct Memory {
    LaneState lane;
    Scene scene{};
  };

  explicit State(const Options& given) : engine({.threads = api::threads_of(given)}) {
    if (given.max_people < 0 || given.max_people > limits::asked_people)
      api::refuse("max_people takes 1 to {}, or 0 for everybody, not {}", limits::asked_people, given.max_people);
    options = {
        {.max_people = given.max_people}, given.smooth, api::as_argument([&] { return Parts::named(given.parts); })};
    const LaneSpec spec{given.model.empty() ? built_in_model : ModelSpec(given.model), given.backend,
                        ModelSpec(given.detector)};
    api::as_argument([&] { engine.check_names({spec}); });
    api::load_with_progress(
        given, [&](const Progress& progress) { lane = engine.borrow(spec, true, progress, options.parts); });
    lane->model->require_joints();
    warnings = doubts_about(*lane, options.parts);
    video.lane.lane = lane;
  }

  std::vector<Person> people_in(const Frame& frame, Memory& memory) {
    Round round{frame, options, 0, frame.index};
    DeviceLock device_lock = engine.lock_device(lane->backend);
    Result result = memory.scene.process(round, memory.lane, device_lock);
    round_as_saved(result);  // So they are the very numbers that the commands give.
    std::vector<Person> people;
    for (const Pose& pose : result.people) people.push_back(public_person(pose));
    return people;
  }

  /// Returns the seconds since the first frame, so that a clock's own start makes no difference.
  double elapsed(double time) {
    if (!std::isfinite(time)) api::refuse("the time must be a number of seconds, not {}", time);
    if (time < last_time)
      api::refuse("the time runs backwards, from {} to {}; another video needs a new Tracker", last_time, time);
    frames_at_this_time = time == last_time ? frames_at_this_time + 1 : 1;
    if (frames_at_this_time > most_frames_at_one_time)
      api::refuse("the time has stood at {} for {} frames; give each frame its own", time, most_frames_at_one_time);
    if (frames == 0) first_time = time;
    last_time = time;
    return time - first_time;
  }

  api::CallGuard guard;
  Engine engine;
  PoseOptions options;
  std::shared_ptr<Lane> lane;
  std::vector<std::string> warnings;
  Memory video;
  int64_t frames = 0, frames_at_this_time = 0;
  double first_time = 0, last_time = -INFINITY;
};

Tracker::Tracker(const Options& options) : state_(std::make_unique<State>(options)) {}
Tracker::Tracker(Tracker&&) noexcept = default;
Tracker& Tracker::operator=(Tracker&&) noexcept = default;
Tracker::~Tracker() { api::drop(state_); }

std::vector<Person> Tracker::operator()(const ArrayView& frame, double time) {
  const auto lock = state_->guard.enter();
  const cv::Mat image = image_of(frame);
  const double seconds = state_->elapsed(time);
  return state_->people_in({image, state_->frames++, seconds}, state_->video);
}

std::vector<Person> Tracker::picture(const ArrayView& frame) {
  const auto lock = state_->guard.enter();
  State::Memory memory{{state_->lane}};
  return state_->people_in({.image = image_of(frame), .still = true}, memory);
}

const std::vector<std::string>& Tracker::joints() const { return state_->lane->model->skeleton->joints; }
const std::vector<std::string>& Tracker::warnings() const { return state_->warnings; }

}  // namespace posescope
