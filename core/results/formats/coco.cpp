#include <charconv>
#include <set>

#include "base/json.h"
#include "base/output_file.h"
#include "results/formats/formats.h"

namespace posescope {
namespace {

/// COCO names a picture after its id, as in 000000000139.jpg or COCO_val2014_000000000139.jpg.
std::optional<int64_t> number_in(const fs::path& file) {
  const std::string stem = file.stem().string();
  const size_t digits = stem.starts_with("COCO_") ? stem.rfind('_') + 1 : 0;
  int64_t id = 0;
  const auto [end, error] = std::from_chars(stem.data() + digits, stem.data() + stem.size(), id);
  return error == std::errc() && end == stem.data() + stem.size() ? std::optional(id) : std::nullopt;
}

/// A picture's id is the number in its name, or else the frame's. No two pictures get the same.
class ImageIds {
 public:
  explicit ImageIds(const SourceInfo& source) : spare_(source.frames) {
    for (const fs::path& file : source.files) {
      if (const auto number = number_in(file); number && has_picture_extension(file)) named_.insert(*number);
    }
  }

  int64_t next(const Frame& frame) {
    if (frame.file.empty()) return frame.index;
    const std::optional<int64_t> own = number_in(frame.file);
    int64_t id = own.value_or(frame.index);
    while ((id != own && named_.contains(id)) || !given_.insert(id).second) id = spare_++;
    return id;
  }

 private:
  std::set<int64_t> named_, given_;
  int64_t spare_;
};

class CocoWriter final : public Writer {
 public:
  CocoWriter(const fs::path& path, const Header& header) : file_(path), ids_(header.source), joints_(coco_joints()) {
    const Skeleton& skeleton = *header.lanes[0].skeleton;
    if (std::ranges::any_of(joints_, [&](const std::string& name) { return skeleton.find(name) < 0; }))
      joints_ = skeleton.joints;
    file_.write("[");
  }

  void write(const Result& result) override {
    const int64_t image_id = ids_.next(result.frame);
    for (const Pose& person : result.people) {
      OrderedJson entry{{"image_id", image_id},
                        {"category_id", 1},
                        {"score", rounded(person.score, 1e4)},
                        {"track_id", saved_id(person)}};
      if (!result.frame.file.empty()) entry["file_name"] = result.frame.file;
      for (const std::string& name : joints_) {
        const Keypoint& k = person.keypoints[person.skeleton->find(name)];
        for (const float value : {k.at.x, k.at.y, k.score}) entry["keypoints"].push_back(rounded(value, 1e3));
      }
      file_.write(std::exchange(separator_, ",\n") + to_text(entry));
    }
  }

  std::string finish(Ending ending) override {
    file_.write("\n]\n");
    return file_.commit(ending);
  }

 private:
  OutputFile file_;
  ImageIds ids_;
  std::vector<std::string> joints_;
  const char* separator_ = "\n";
};

}  // namespace

Format coco_format() {
  return {.name = "coco",
          .extensions = {".json"},
          .title = "COCO results",
          .one_lane = true,
          .open = make_writer<CocoWriter>,
          .only_joints = true};
}

}  // namespace posescope
