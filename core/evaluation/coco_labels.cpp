// This file reads COCO's keypoint format, as its own files and labelling tools write it.
#include <algorithm>
#include <charconv>
#include <map>
#include <set>

#include "base/error.h"
#include "base/json.h"
#include "base/limits.h"
#include "base/text.h"
#include "evaluation/label_joints.h"

namespace posescope {
namespace {

/// An annotation's joints can be named only once the categories are known, which may come last.
struct Annotation {
  Json id, image, category;
  std::vector<float> values;
  LabelledPerson person;
  bool said_empty;
};

std::vector<float> numbers_in(const Json& list, const char* key) {
  std::vector<float> numbers;
  if (!list.is_null() && !list.is_array()) fail("its {} must be a list of numbers", key);
  for (const Json& value : list) {
    if (!value.is_number() || !(std::abs(value.get<double>()) < 1e9))
      fail("its {} must be a list of numbers, but holds {:.40}", key, value.dump());
    numbers.push_back(value.get<float>());
  }
  return numbers;
}

std::vector<float> numbers_at(const Json& entry, const char* key) {
  return entry.contains(key) ? numbers_in(entry[key], key) : std::vector<float>();
}

/// PoseTrack gives its ignore regions as a list of x for each polygon, and a list of y.
std::vector<std::vector<Point>> ignore_regions_of(const Json& image) {
  const Json xs = image.value("ignore_regions_x", Json()), ys = image.value("ignore_regions_y", Json());
  if (xs.empty() && ys.empty()) return {};
  constexpr const char* mismatch = "its ignore_regions_x and ignore_regions_y must be lists of the same shape";
  if (!xs.is_array() || !ys.is_array() || xs.size() != ys.size()) throw Error(mismatch);
  std::vector<std::vector<Point>> regions;
  for (size_t i = 0; i < xs.size(); ++i) {
    const std::vector<float> x = numbers_in(xs[i], "ignore_regions_x"), y = numbers_in(ys[i], "ignore_regions_y");
    if (x.size() != y.size()) throw Error(mismatch);
    if (x.size() < 3) continue;
    std::ranges::transform(x, y, std::back_inserter(regions.emplace_back()),
                           [](float a, float b) { return Point(a, b); });
  }
  return regions;
}

double number_at(const Json& entry, const char* key, double otherwise) {
  const Json value = entry.value(key, Json());
  if (value.is_boolean()) return value.get<bool>() ? 1 : 0;
  if (!value.is_null() && !(value.is_number() && value >= 0 && value < 1e15))
    fail("its {} must be a number from 0 up, not {:.40}", key, value.dump());
  return value.is_null() ? otherwise : value.get<double>();
}

/// Some tools write one id as a number here and as text there.
Json id_at(const Json& entry, const char* key) {
  if (!entry.contains(key) || !(entry[key].is_number() || entry[key].is_string())) fail("it has no {}", key);
  if (!entry[key].is_string()) return entry[key];
  const std::string text = entry[key];
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? Json(number) : Json(text);
}

class LabelReader {
 public:
  void read(std::string_view text) {
    using Event = Json::parse_event_t;
    static const std::set<std::string> fields{"id",
                                              "file_name",
                                              "width",
                                              "height",
                                              "image_id",
                                              "category_id",
                                              "keypoints",
                                              "bbox",
                                              "area",
                                              "iscrowd",
                                              "name",
                                              "num_keypoints",
                                              "ignore",
                                              "is_labeled",
                                              "ignore_regions_x",
                                              "ignore_regions_y"};
    std::string list;
    const auto keep = [&](int depth, Event event, Json& parsed) {
      if (depth > limits::json_depth) fail("JSON is nested deeper than the limit of {}", limits::json_depth);
      if (depth == 0 && event == Event::array_start) fail("this is a list, as COCO's results are, and not labels");
      if (depth == 1 && event == Event::key) list = parsed.get<std::string>();
      if (list != "images" && list != "annotations" && list != "categories") return depth == 0;
      if (depth == 2 && event == Event::object_end) {
        add(list, parsed);
        return false;
      }
      if (depth == 3 && event == Event::key) return fields.contains(parsed.get_ref<const std::string&>());
      return depth < 3 || event != Event::object_start;
    };
    try {
      [[maybe_unused]] const Json emptied = Json::parse(text, keep);
    } catch (const Json::parse_error& error) {
      fail("not valid UTF-8 JSON at byte {}", error.byte);
    } catch (const Json::out_of_range&) {
      fail("it holds a number beyond the range of a double");
    }
  }

  Labels finish(const Warn& warn) {
    if (pictures_.empty()) fail("it lists no images; expected COCO's format, with images, annotations and categories");
    const std::map<Json, LabelJoints> kinds = kinds_of_people(warn);
    for (const Annotation& annotation : annotations_) {
      if (!kinds.contains(annotation.category)) continue;
      with_context("annotation " + annotation.id.dump(), [&] {
        if (!pictures_.contains(annotation.image))
          fail("its image_id {:.40} is not among the images, so this person can't be scored", annotation.image.dump());
        pictures_[annotation.image].people.push_back(person_of(annotation, kinds.at(annotation.category)));
      });
    }

    Labels labels;
    for (auto& [id, picture] : pictures_) {
      if (!unlabelled_.contains(id)) labels.pictures.push_back(std::move(picture));
    }
    std::set<int> joints;
    for (const auto& kind : kinds) joints.insert(kind.second.places.begin(), kind.second.places.end());
    labels.joints.assign(joints.lower_bound(0), joints.end());
    if (std::ranges::any_of(kinds, [](const auto& kind) { return kind.second.assumed; })) require_coco_order(labels);
    return labels;
  }

 private:
  void add(const std::string& list, const Json& entry) {
    with_context(fmt::format("entry {} of its {}", ++entries_[list], list), [&] {
      if (list == "images") return add_picture(entry);
      if (list == "annotations") return add_annotation(entry);
      categories_[id_at(entry, "id")] = entry;
    });
  }

  void add_picture(const Json& entry) {
    if (!entry.value("file_name", Json()).is_string()) fail("it has no file_name");
    const auto side = [&](const char* key) { return static_cast<int>(std::min(number_at(entry, key, 0), 1e9)); };
    LabelledPicture picture{entry["file_name"], {side("width"), side("height")}, {}, ignore_regions_of(entry)};
    if (number_at(entry, "is_labeled", 1) == 0) unlabelled_.insert(id_at(entry, "id"));
    std::ranges::replace(picture.file, '\\', '/');
    if (!pictures_.emplace(id_at(entry, "id"), std::move(picture)).second)
      fail("another image has its id, {:.40}", entry["id"].dump());
  }

  void add_annotation(const Json& entry) {
    std::vector<float> box = numbers_at(entry, "bbox");
    if (box.empty()) box.resize(4);
    if (box.size() != 4 || box[2] < 0 || box[3] < 0) fail("its bbox must be [x, y, width, height]");
    annotations_.push_back({entry.value("id", Json(entries_["annotations"])),
                            id_at(entry, "image_id"),
                            entry.contains("category_id") ? id_at(entry, "category_id") : Json(1),
                            numbers_at(entry, "keypoints"),
                            {.box = {box[0], box[1], box[2], box[3]},
                             .area = number_at(entry, "area", 0),
                             .crowd = number_at(entry, "iscrowd", 0) != 0 || number_at(entry, "ignore", 0) != 0},
                            number_at(entry, "num_keypoints", 1) == 0});
  }

  Json category_field(const Json& id, const char* key) const {
    return categories_.contains(id) ? categories_.at(id).value(key, Json()) : Json();
  }

  std::vector<std::string> joint_names(const Json& category) const {
    const Json listed = category_field(category, "keypoints");
    if (!listed.is_null() && !listed.is_array()) fail("its keypoints must be a list of names");
    std::vector<std::string> names;
    for (const Json& name : listed) names.push_back(name.is_string() ? name.get<std::string>() : name.dump());
    return names;
  }

  /// Returns the joints of each category that is of people. Every one with a person's joints counts, whether it is
  /// called person, child or referee.
  std::map<Json, LabelJoints> kinds_of_people(const Warn& warn) const {
    std::map<Json, size_t> counts;  // This counts the joints that each category's annotations have.
    for (const Annotation& annotation : annotations_)
      counts[annotation.category] = std::max(counts[annotation.category], annotation.values.size() / 3);
    if (std::ranges::all_of(counts, [](const auto& count) { return count.second == 0; }))
      fail("no annotation has keypoints; COCO's own are in person_keypoints_*.json");

    std::map<Json, LabelJoints> kinds;
    std::vector<std::string> others;
    for (const auto& entry : counts) {
      const Json name = category_field(entry.first, "name");
      const std::string title = fmt::format("category {:.40}", (name.is_null() ? entry.first : name).dump());
      with_context(title, [&] {
        const std::vector<std::string> names = joint_names(entry.first);
        if (names.empty() && entry.second == 0) return;
        const LabelJoints joints = names.empty() ? LabelJoints::counted(entry.second) : LabelJoints::named(names, warn);
        if (joints.assumed) warn(title + " doesn't name its keypoints, so the first 17 are taken as COCO's");
        if (joints.places.empty())
          others.push_back(
              fmt::format("the keypoints of {} ({:.60}) have none of COCO's names, such as nose and left_wrist", title,
                          join(names, ", ")));
        else
          kinds.emplace(entry.first, joints);
      });
    }
    if (kinds.empty()) throw Error(others.at(0));
    for (const std::string& other : others) warn(other + ", so it is taken for no person");
    return kinds;
  }

  static LabelledPerson person_of(const Annotation& annotation, const LabelJoints& joints) {
    LabelledPerson person = annotation.person;
    person.keypoints = joints.keypoints(annotation.values);
    std::vector<Keypoint> labelled = person.keypoints;
    std::erase_if(labelled, [](const Keypoint& joint) { return joint.score == 0; });
    person.counts = !labelled.empty() && !person.crowd && !annotation.said_empty;
    if (person.box == Box()) person.box = box_around(labelled);
    return person;
  }

  std::map<std::string, int64_t> entries_;
  std::map<Json, LabelledPicture> pictures_;
  std::set<Json> unlabelled_;  // These frames of a video were passed over by those who labelled it.
  std::map<Json, Json> categories_;
  std::vector<Annotation> annotations_;
};

}  // namespace

Labels parse_coco_labels(std::string_view text, const Warn& warn) {
  refuse_foreign_text(text);
  LabelReader reader;
  reader.read(text);
  return reader.finish(warn);
}

}  // namespace posescope
