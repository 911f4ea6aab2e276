#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/json.h"
#include "base/output_set.h"
#include "results/formats/formats.h"

namespace posescope {
namespace {

/// Returns OpenPose's BODY_25, with zeros for the joints that the pose lacks.
std::vector<Keypoint> body_25(const Pose& person) {
  const auto own = [&](Joint joint) { return person.joint(joint) != nullptr ? *person.joint(joint) : Keypoint(); };
  const auto middle = [&](Pair pair) {
    const Keypoint *left = person.joint(joint_of(pair, Side::left)), *right = person.joint(joint_of(pair, Side::right));
    if (left == nullptr || right == nullptr) return Keypoint();
    return Keypoint{(left->at + right->at) / 2, std::min(left->score, right->score)};
  };
  // Halpe's hip is OpenPose's, but its neck lies higher.
  const int hip = person.skeleton->find("hip");
  std::vector<Keypoint> all{own(Joint::nose), middle(Pair::shoulders)};
  using enum Joint;
  for (const Joint joint : {right_shoulder, right_elbow, right_wrist, left_shoulder, left_elbow, left_wrist})
    all.push_back(own(joint));
  all.push_back(hip >= 0 ? person.keypoints[hip] : middle(Pair::hips));
  for (const Joint joint :
       {right_hip, right_knee, right_ankle, left_hip, left_knee, left_ankle, right_eye, left_eye, right_ear, left_ear,
        left_big_toe, left_small_toe, left_heel, right_big_toe, right_small_toe, right_heel})
    all.push_back(own(joint));
  return all;
}

/// These are the mesh's points nearest to the 68 that OpenPose shares with iBUG: the jaw, brows, nose, eyes and lips.
constexpr std::array<int, 68> face_68{
    127, 234, 93,  132, 58,  136, 150, 176, 152, 400, 379, 365, 288, 361, 323, 454, 356, 70,  63,  105, 66,  107, 336,
    296, 334, 293, 300, 168, 197, 5,   4,   98,  97,  2,   326, 327, 33,  160, 158, 133, 153, 144, 362, 385, 387, 263,
    373, 380, 61,  40,  37,  0,   267, 270, 291, 321, 314, 17,  84,  91,  78,  81,  13,  311, 308, 402, 14,  178};

/// Returns where a skeleton such as COCO-WholeBody's has this hand or the face in OpenPose's order, or -1 if it
/// doesn't.
int first_joint_of(const PointSet& set, const Skeleton& skeleton) {
  const bool is_face = set.side == Side::middle;
  const int first = skeleton.find(is_face ? "face_0" : std::string(set.name) + "_root");
  const bool whole = first + (is_face ? face_68.size() : hand_points) <= skeleton.joints.size();
  return first >= 0 && whole ? first : -1;
}

/// Takes a part's points from its own network, or else from the model's joints. OpenPose's order for a hand is ours.
/// Its face ends in the pupils, which neither source has.
std::vector<Keypoint> part_keypoints(const PointSet& set, const Pose* person, const Frame& frame) {
  const bool is_face = set.side == Side::middle;
  const size_t known = is_face ? face_68.size() : hand_points;
  std::vector<Keypoint> keypoints(is_face ? known + 2 : known);
  if (person == nullptr) return keypoints;
  if (const Points& points = person->*set.points; !points.empty()) {
    for (size_t i = 0; i < known; ++i) keypoints[i] = as_keypoint(flat(points[is_face ? face_68[i] : i]), frame);
  } else if (const int first = first_joint_of(set, *person->skeleton); first >= 0) {
    std::copy_n(person->keypoints.begin() + first, known, keypoints.begin());
  }
  return keypoints;
}

void append(OrderedJson& list, const Keypoint& k) {
  for (const float value : {k.at.x, k.at.y, k.score}) list.push_back(rounded(value, 1e3));
}

constexpr std::string_view file_ending = "_keypoints.json";
constexpr size_t frame_digits = 12;

std::string prefix_of(const SourceInfo& source) { return fs::path(source.name).stem().string() + "_"; }

const fs::path& named(const fs::path& folder) {
  if (descriptor_named(folder)) fail("{}: OpenPose's format is a folder of files, so it needs a name", folder.string());
  return folder;
}

/// Returns what an earlier run on this source left in the folder.
std::vector<fs::path> older_files(const fs::path& folder, const SourceInfo& source) {
  if (!fs::is_directory(folder)) return {};
  std::set<std::string> pictures;
  for (const fs::path& file : source.files) {
    pictures.insert(file.stem().string());
    pictures.insert(file.filename().string());
  }
  const std::string prefix = prefix_of(source);
  std::vector<fs::path> older;
  for (const auto& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename().string();
    if (!name.ends_with(file_ending)) continue;
    const std::string stem = name.substr(0, name.size() - file_ending.size());
    const bool numbered = stem.starts_with(prefix) && stem.size() == prefix.size() + frame_digits &&
                          stem.find_first_not_of("0123456789", prefix.size()) == std::string::npos;
    if (source.kind == SourceKind::pictures ? pictures.contains(stem) : numbered) older.push_back(entry.path());
  }
  return older;
}

class OpenPoseWriter final : public Writer {
 public:
  OpenPoseWriter(const fs::path& folder, const Header& header)
      : source_(header.source),
        skeleton_(header.lanes.at(0).skeleton),
        files_(
            named(folder), prefix_of(source_), [this, folder] { return older_files(folder, source_); },
            OutputSet::Stale::removed) {}

  void write(const Result& result) override {
    OrderedJson people = OrderedJson::array();
    for (const Pose* person : in_their_places(result)) {
      OrderedJson entry{{"person_id", {person != nullptr ? saved_id(*person) : -1}}};
      for (const Keypoint& joint : person != nullptr ? body_25(*person) : std::vector<Keypoint>(25))
        append(entry["pose_keypoints_2d"], joint);
      for (const char* part :
           {"face_keypoints_2d", "hand_left_keypoints_2d", "hand_right_keypoints_2d", "pose_keypoints_3d",
            "face_keypoints_3d", "hand_left_keypoints_3d", "hand_right_keypoints_3d"})
        entry[part] = OrderedJson::array();
      for (const PointSet& set : point_sets) {
        // pose-format reads the lists end to end, so hands need a face before them.
        if (!result.parts.hands && !(result.parts.*set.part) && first_joint_of(set, *skeleton_) < 0) continue;
        std::string key = "face";
        if (set.side == Side::left) key = "hand_left";
        if (set.side == Side::right) key = "hand_right";
        for (const Keypoint& k : part_keypoints(set, person, result.frame)) append(entry[key + "_keypoints_2d"], k);
      }
      people.push_back(entry);
    }
    std::string stem = fs::path(result.frame.file).stem().string();
    if (source_.kind != SourceKind::pictures)
      stem = fmt::format("{}{:0{}}", prefix_of(source_), result.frame.index, frame_digits);
    else if (!stems_.insert(stem).second)
      stem = result.frame.file;  // The extension tells a.jpg from a.png.
    write_file(files_.place(stem.append(file_ending)), to_text({{"version", 1.3}, {"people", people}}) + "\n");
  }

  std::string finish(Ending ending) override { return files_.commit(ending); }

 private:
  struct Place {
    int id;
    double seen;
  };

  /// Readers tell people apart by their place in the list, so that of someone absent stays empty. It is given to
  /// another only long after they were forgotten, which keeps the lists of a long video short.
  std::vector<const Pose*> in_their_places(const Result& result) {
    constexpr double held_seconds = 10;
    const double now = result.frame.time;
    if (source_.kind == SourceKind::pictures) places_.clear();
    for (Place& place : places_) {
      if (has_id(result.people, place.id)) place.seen = now;
    }
    std::vector<const Pose*> list;
    for (const Pose& person : result.people) {
      auto place = std::ranges::find(places_, saved_id(person), &Place::id);
      if (place == places_.end())
        place = std::ranges::find_if(places_, [&](const Place& old) { return now - old.seen > held_seconds; });
      if (place == places_.end()) place = places_.emplace(place);
      *place = {saved_id(person), now};
      const auto index = static_cast<size_t>(place - places_.begin());
      list.resize(std::max(list.size(), index + 1));
      list[index] = &person;
    }
    return list;
  }

  SourceInfo source_;
  std::shared_ptr<const Skeleton> skeleton_;
  OutputSet files_;
  std::set<std::string> stems_;
  std::vector<Place> places_;
};

}  // namespace

Format openpose_format() {
  return {"openpose", {""}, "Folder of OpenPose files", true, make_writer<OpenPoseWriter>, true};
}

}  // namespace posescope
