// This is all of posescope that other programs can call. docs/library.md is its manual.
//
// A wrong argument throws std::invalid_argument, and any other fault std::runtime_error. The message names the cause.
// Each object may be used from any thread, and takes its calls one at a time.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace posescope {

/// Describes an array in the caller's memory, which is only read, and only during the call.
struct ArrayView {
  const void* data = nullptr;
  std::string type;  // This is NumPy's name for it, such as "uint8" or "float32".
  std::vector<int64_t> shape;
  std::vector<int64_t> strides{};  // These count bytes, and may be negative. Without any, the array is dense.
};

/// Holds an output of a network, in row-major order.
struct Array {
  std::vector<int64_t> shape;
  std::vector<float> values;
};

/// Holds one person in one frame. Places are in the frame's pixels.
struct Person {
  using Points = std::vector<std::array<float, 3>>;

  int id = 0;
  float score = 0;
  std::array<float, 4> box{};  // This is x, y, width and height.
  Points keypoints;            // Each of `Tracker::joints` has an x, a y and a score.

  // Each part is empty unless it was asked for and seen.
  Points world, left_hand, right_hand, face;            // Each point has an x, a y and a z.
  std::vector<std::vector<std::array<float, 2>>> mask;  // These closed rings enclose the person, by the even-odd rule.
};

/// Says what to run. The names are those that the commands take.
struct Options {
  std::string model{};  // Without one, the built-in model runs.
  std::string backend = "cpu";
  int threads = 0;  // With 0, it takes the cores, up to 8.

  // A `Network` has no use for these four.
  std::string detector{};            // Without one, the model's own finds the people.
  std::vector<std::string> parts{};  // The parts are "world", "hands", "face" and "mask".
  int max_people = 0;                // With 0, everybody is kept.
  bool smooth = true;

  /// This hears what is being downloaded or loaded, and how much of it is done, or -1. It may throw to stop that.
  std::function<void(const std::string& activity, double fraction)> progress{};
};

/// Finds the people in the frames of one video, and follows them. A frame is "uint8", with the shape height, width, 3
/// and the order blue, green, red.
class Tracker {
 public:
  explicit Tracker(const Options& options = {});
  Tracker(Tracker&&) noexcept;
  Tracker& operator=(Tracker&&) noexcept;
  ~Tracker();

  /// Takes the video's next frame, and its time in seconds.
  std::vector<Person> operator()(const ArrayView& frame, double time);

  /// Takes a picture that has nothing to do with any other. The video's people are not disturbed.
  std::vector<Person> picture(const ArrayView& frame);

  const std::vector<std::string>& joints() const;

  /// Returns the reasons to doubt its results, such as that the model missed a known picture.
  const std::vector<std::string>& warnings() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Runs a model's bare network, in the layouts of its own file.
class Network {
 public:
  explicit Network(const Options& options);
  Network(Network&&) noexcept;
  Network& operator=(Network&&) noexcept;
  ~Network();

  /// Returns each output under its name. It fails if a layer overflows or gives NaN.
  std::map<std::string, Array> operator()(const ArrayView& input);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace posescope
#pragma GCC visibility pop
