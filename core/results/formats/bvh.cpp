// This file writes one person's body as Biovision's hierarchy, in metres with y up, which Blender and its like import.
#include "base/error.h"
#include "base/text.h"
#include "kinematics/rig.h"
#include "results/formats/formats.h"

namespace posescope {
namespace {

std::string numbers(const cv::Vec3d& values, int digits) {
  const double resolution = std::pow(10, digits);
  return fmt::format("{1:.{0}f} {2:.{0}f} {3:.{0}f}", digits, rounded(values[0], resolution),
                     rounded(values[1], resolution), rounded(values[2], resolution));
}

std::string hierarchy(const Rig& rig, int place, const std::string& indent) {
  const Rig::Bone& bone = rig.bones[place];
  const std::string inner = indent + "\t";
  std::string text = fmt::format("{0}{1} {2}\n{0}{{\n{3}OFFSET {4}\n{3}CHANNELS {5} Yrotation Zrotation Xrotation\n",
                                 indent, place == 0 ? "ROOT" : "JOINT", bone.name, inner, numbers(bone.offset, 4),
                                 place == 0 ? "6 Xposition Yposition Zposition" : "3");
  for (int child = place + 1; child < std::ssize(rig.bones); ++child) {
    if (rig.bones[child].parent == place) text += hierarchy(rig, child, inner);
  }
  if (bone.tip) text += fmt::format("{0}End Site\n{0}{{\n{0}\tOFFSET {1}\n{0}}}\n", inner, numbers(*bone.tip, 4));
  return text + indent + "}\n";
}

/// Returns the degrees about y, z and x whose product, in that order, is this rotation. A joint seldom turns a quarter
/// about z, where the other two are ill defined. Each stays within half a turn of what it was `before`.
cv::Vec3d euler_angles(const cv::Matx33d& r, const cv::Vec3d& before) {
  const double y = std::atan2(-r(2, 0), r(0, 0)), z = std::asin(std::clamp(r(1, 0), -1.0, 1.0));
  const double x =
      std::atan2(std::sin(y) * r(0, 1) + std::cos(y) * r(2, 1), std::sin(y) * r(0, 2) + std::cos(y) * r(2, 2));
  cv::Vec3d degrees = cv::Vec3d(y, z, x) * (180 / CV_PI);
  for (int axis = 0; axis < 3; ++axis) degrees[axis] = before[axis] + std::remainder(degrees[axis] - before[axis], 360);
  return degrees;
}

class BvhWriter final : public Writer {
 public:
  BvhWriter(const fs::path& path, Header header) : file_(path), header_(std::move(header)) {
    if (header_.source.kind == SourceKind::pictures) fail("{}: a body in space needs a video", path.string());
    const Motion motion = motion_within(*header_.motion, header_.period);
    const std::optional<int> id = main_mover(motion);
    if (!id) fail("{}: nobody is seen", path.string());
    std::ranges::copy_if(motion.at(*id), std::back_inserter(samples_),
                         [](const Sample& sample) { return sample.body->measures.in_space.has_value(); });
    if (samples_.empty()) fail("{}: id {} has no body in space. {}", path.string(), *id, how_to_get_a_body);
  }

  void write(const Result& result) override {
    if (frames_++ == 0) start_ = result.frame.time;
    end_ = result.frame.time;
  }

  /// The format's frames are evenly spaced and have no gaps, so each takes the nearest sample.
  std::string finish(Ending ending) override {
    const Rig rig(samples_);
    const double step = frames_ > 1 ? (end_ - start_) / static_cast<double>(frames_ - 1) : 1 / 30.0;
    file_.write(
        fmt::format("HIERARCHY\n{}MOTION\nFrames: {}\nFrame Time: {:.8f}\n", hierarchy(rig, 0, ""), frames_, step));
    std::vector<cv::Vec3d> turns(rig.bones.size());
    auto sample = samples_.begin();
    for (int64_t frame = 0; frame < frames_; ++frame) {
      const double time = start_ + step * static_cast<double>(frame);
      while (sample + 1 != samples_.end() && sample[1].time - time < time - sample->time) ++sample;
      const Rig::Posture posture = rig.posture_of(*sample);
      std::string row = numbers(posture.root, 4);
      for (size_t bone = 0; bone < turns.size(); ++bone) {
        turns[bone] = euler_angles(posture.turns[bone], turns[bone]);
        row += " " + numbers(turns[bone], 2);
      }
      file_.write(row + "\n");
    }
    return file_.commit(ending);
  }

 private:
  OutputFile file_;
  Header header_;
  std::vector<Sample> samples_;
  int64_t frames_ = 0;
  double start_ = 0, end_ = 0;
};

}  // namespace

Format bvh_format() {
  return {.name = "bvh",
          .extensions = {".bvh"},
          .title = "Body in space, for Blender",
          .one_lane = true,
          .open = make_writer<BvhWriter>,
          .looks_ahead = true,
          .only_joints = true};
}

}  // namespace posescope
