#pragma once

#include "base/output_file.h"
#include "frame/frame.h"
#include "frame/source_info.h"
#include "kinematics/repetitions.h"
#include "kinematics/scale.h"
#include "pose/detection.h"

namespace posescope {

/// Holds the milliseconds of one lane's own work on one frame. Waiting for a shared device is left out.
struct Timing {
  double search = 0, crop = 0, network = 0, decode = 0;
  double total = 0;
  int passes = 0;  // `network` adds up this many passes of the pose network.
  double hands = 0, face = 0;
};

/// Holds what one lane made of one frame.
struct Result {
  Frame frame;
  int lane = 0;
  std::vector<Detection> people;
  Timing ms;
  Parts parts{};      // The lane searched for these parts.
  ScoreMap scores{};  // Only a one-stage model fills this.

  // Privacy shows nothing sharply until the faces have been sought.
  std::optional<std::vector<Circle>> faces{};  // A face detector sees these on and around the people.
  std::vector<Circle> removed_heads{};         // These are the heads of those who were taken out of `people`.

  bool repeated = false;  // The frame only repeats the one before, so it has that one's people, and took no time.
};

/// Returns the result of a frame that only repeats an earlier one.
Result repeated_in(const Frame& frame, Result earlier);

/// A part's points have no scores of their own. For formats that need one, it is 1 in the frame and 0 outside.
inline Keypoint as_keypoint(Point point, const Frame& frame) {
  return {point, frame.size().empty() || inside(point, frame.size()) ? 1.0F : 0.0F};
}

/// Removes or changes people, and keeps the heads of those who are gone, so that privacy still covers them.
void change_people(Result& result, const std::function<void(std::vector<Detection>&)>& change);

/// Returns the id that files and messages give a person. It is 0 for someone who has none, as in older snapshots.
inline int saved_id(const Pose& person) { return person.id.value_or(0); }

/// Takes these parts out of a result.
void remove_parts(Result& result, const Parts& parts);

/// Returns the names of the joints that the user has placed.
std::vector<std::string> placed_joints(const Pose& person);

std::vector<Sample> samples_of(const Result& result);

/// A .jsonl keeps a second, a pixel, a score or a metre to one part in so many.
namespace saved_resolution {
constexpr double time = 1e6, joint = 1e3, part = 100, outline = 10, box = 10, score = 1e4, world = 1e4;
}  // namespace saved_resolution

/// Rounds as a .jsonl does, so that every format is the same whether it is written directly or from that file.
void round_as_saved(Result& result);

struct LaneInfo {
  std::string model, backend;
  std::string caveat;
  std::shared_ptr<const Skeleton> skeleton;
  std::string detector{};  // This is "" if the people come from boxes or from a one-stage model.
  Parts parts{};
  std::string settings{};      // The known picture showed these for the model, and they are written as in its name.
  std::string warning{};       // This is set if the model or its detector failed on the known picture.
  int64_t emulated_bytes = 0;  // If the lane emulates a quantized file, this is its size.
};

/// These are the names that the user has given to some ids.
using Names = std::map<int, std::string>;

/// Returns the person's name, or else a text like "#3".
inline std::string title_of(int id, const Names& names) {
  return names.contains(id) ? names.at(id) : "#" + std::to_string(id);
}

/// These are a video's in and out points.
struct FrameRange {
  int64_t first = 0, last = INT64_MAX;
  bool operator==(const FrameRange&) const = default;
};

/// Says how the user wants the people measured.
struct Measuring {
  std::optional<Scale> scale{};
  size_t counting = count_the_best;
};

struct Header {
  SourceInfo source;
  std::vector<LaneInfo> lanes;
  Names names{};
  FrameRange range{};
  Measuring measuring{};
  bool has_placed_joints = false;
  bool unfinished = false;       // The job that made these results stopped before its end.
  bool may_be_followed = false;  // A .jsonl takes its name at once, so that another program can read it as it grows.
  bool is_snapshot = false;      // A snapshot's annotated picture is the only source that its results have.

  // A format that looks ahead gets the whole motion of those who will be written, and the period that will be.
  std::shared_ptr<const Motion> motion{};
  Period period{};

  /// Returns the parts that any lane has.
  Parts parts() const;
};

class Writer {
 public:
  virtual ~Writer() = default;

  /// Each frame's lanes come in order.
  virtual void write(const Result& result) = 0;

  /// Without this call, the writer leaves things as they were. Returns a line for the user if something is not under
  /// its own name, or "".
  virtual std::string finish(Ending ending) = 0;
};

using Writers = std::vector<std::unique_ptr<Writer>>;

/// Rounds a number for a file. Negative zero becomes zero.
inline double rounded(double value, double resolution) { return std::round(value * resolution) / resolution + 0.0; }

}  // namespace posescope
