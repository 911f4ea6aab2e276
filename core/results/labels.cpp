#include "results/labels.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/json.h"
#include "base/limits.h"
#include "base/text.h"
#include "pose/skeletons.h"

namespace posescope {
namespace {

/// The usual share of a box that its person covers, as MMPose takes it for labels that have no outlines.
constexpr double area_in_box = 0.53;

/// Its joints can be named only once the categories are known, which may come last.
struct Annotation {
  Json id, image, category;
  std::vector<float> values;
  LabelledPerson person;
  bool said_empty;
};

std::vector<float> numbers_at(const Json& entry, const char* key) {
  std::vector<float> numbers;
  if (!entry.contains(key) || entry[key].is_null()) return numbers;
  if (!entry[key].is_array()) fail("its {} must be a list of numbers", key);
  for (const Json& value : entry[key]) {
    if (!value.is_number() || !(std::abs(value.get<double>()) < 1e9))
      fail("its {} must be a list of numbers, but holds {:.40}", key, value.dump());
    numbers.push_back(value.get<float>());
  }
  return numbers;
}

double number_at(const Json& entry, const char* key, double otherwise) {
  const Json value = entry.value(key, Json());
  if (value.is_boolean()) return value.get<bool>() ? 1 : 0;
  if (!value.is_null() && !(value.is_number() && value >= 0 && value < 1e15))
    fail("its {} must be a number from 0 up, not {:.40}", key, value.dump());
  return value.is_null() ? otherwise : value.get<double>();
}

Json id_at(const Json& entry, const char* key) {
  if (!entry.contains(key) || !(entry[key].is_number() || entry[key].is_string())) fail("it has no {}", key);
  return entry[key];
}

class LabelReader {
 public:
  void read(std::string_view text) {
    using Event = Json::parse_event_t;
    static const std::set<std::string> fields{"id",       "file_name",   "width",     "height",
                                              "image_id", "category_id", "keypoints", "bbox",
                                              "area",     "iscrowd",     "name",      "num_keypoints"};
    std::string list;
    const auto keep = [&](int depth, Event event, Json& parsed) {
      if (depth > limits::json_depth) fail("JSON is nested deeper than the limit of {}", limits::json_depth);
      if (depth == 0 && event == Event::array_start) fail("this is a list, as COCO's results are, and not labels");
      if (depth == 1 && event == Event::key) list = parsed.get<std::string>();
      if (list != "images" && list != "annotations" && list != "categories") return depth == 0;
      if (depth == 2 && event == Event::object_end) return add(list, parsed), false;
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
    const Annotation& first = first_person();
    const std::vector<int> places = places_of(names_of(first), warn);
    int64_t guessed = 0;
    for (const Annotation& annotation : annotations_) {
      if (annotation.category != first.category) continue;
      LabelledPerson person =
          about("annotation " + annotation.id.dump(), [&] { return person_of(annotation, places); });
      if (person.area == 0) {
        person.area = area_in_box * person.box.area();
        guessed += person.counts ? 1 : 0;
      }
      // As in COCO's own tools, a file whose list of images was cut down keeps working.
      if (pictures_.contains(annotation.image)) pictures_[annotation.image].people.push_back(std::move(person));
    }
    if (guessed > 0)
      warn(fmt::format("{} people have no area, so it is taken as {} of their box", guessed, area_in_box));

    Labels labels;
    for (auto& entry : pictures_) labels.pictures.push_back(std::move(entry.second));
    std::ranges::copy_if(places, std::back_inserter(labels.joints), [](int joint) { return joint >= 0; });
    std::ranges::sort(labels.joints);
    if (labels.people() == 0) fail("nobody in its images has a labelled joint");
    return labels;
  }

 private:
  void add(const std::string& list, const Json& entry) {
    about(fmt::format("entry {} of its {}", ++entries_[list], list), [&] {
      if (list == "images") return add_picture(entry);
      if (list == "annotations") return add_annotation(entry);
      categories_[id_at(entry, "id")] = entry;
    });
  }

  void add_picture(const Json& entry) {
    if (!entry.value("file_name", Json()).is_string()) fail("it has no file_name");
    const auto side = [&](const char* key) { return static_cast<int>(std::min(number_at(entry, key, 0), 1e9)); };
    LabelledPicture picture{entry["file_name"], {side("width"), side("height")}};
    std::ranges::replace(picture.file, '\\', '/');
    if (!pictures_.emplace(id_at(entry, "id"), std::move(picture)).second)
      fail("another image has its id, {:.40}", entry["id"].dump());
  }

  void add_annotation(const Json& entry) {
    const std::vector<float> box = numbers_at(entry, "bbox");
    if (box.size() != 4 || box[2] < 0 || box[3] < 0) fail("its bbox must be [x, y, width, height]");
    annotations_.push_back({entry.value("id", Json(entries_["annotations"])),
                            id_at(entry, "image_id"),
                            entry.value("category_id", Json(1)),
                            numbers_at(entry, "keypoints"),
                            {.box = {box[0], box[1], box[2], box[3]},
                             .area = number_at(entry, "area", 0),
                             .crowd = number_at(entry, "iscrowd", 0) != 0},
                            number_at(entry, "num_keypoints", 1) == 0});
  }

  Json category_field(const Json& id, const char* key) const {
    return categories_.contains(id) ? categories_.at(id).value(key, Json()) : Json();
  }

  /// Of the only category with keypoints, or else of the one that is named "person".
  const Annotation& first_person() const {
    std::map<Json, const Annotation*> firsts;
    for (const Annotation& annotation : annotations_) {
      if (!annotation.values.empty()) firsts.emplace(annotation.category, &annotation);
    }
    if (firsts.empty()) fail("no annotation has keypoints; COCO's own are in person_keypoints_*.json");
    for (const auto& [category, first] : firsts) {
      if (firsts.size() == 1 || lower_case(category_field(category, "name").dump()) == "\"person\"") return *first;
    }
    fail("{} categories have keypoints, and none of them is named person", firsts.size());
  }

  std::vector<std::string> names_of(const Annotation& first) const {
    const Json listed = category_field(first.category, "keypoints");
    if (listed.empty() && first.values.size() == 3 * coco_joints().size()) return coco_joints();
    if (listed.empty() || !listed.is_array() || !std::ranges::all_of(listed, &Json::is_string))
      fail("its category must name the keypoints, since they are not COCO's 17");
    return listed;
  }

  /// Where each of the file's joints is among COCO's, or -1.
  static std::vector<int> places_of(const std::vector<std::string>& names, const Warn& warn) {
    const Skeleton coco{coco_joints()};
    std::vector<int> places;
    std::vector<std::string> others;
    for (const std::string& name : names) {
      const int place = coco.find(joint_name(name));
      if (place >= 0 && std::ranges::count(places, place) > 0) fail("its category names {} twice", name);
      if (place < 0) others.push_back(name);
      places.push_back(place);
    }
    if (others.size() == names.size())
      fail("its keypoints ({:.60}) have none of COCO's names, such as nose and left_wrist", join(others, ", "));
    if (!others.empty())
      warn(
          fmt::format("COCO gives no tolerance for these joints, so they are not scored: {:.200}", join(others, ", ")));
    return places;
  }

  static LabelledPerson person_of(const Annotation& annotation, const std::vector<int>& places) {
    const std::vector<float>& values = annotation.values;
    if (!values.empty() && values.size() != 3 * places.size())
      fail("it has {} numbers for {} keypoints, not three each", values.size(), places.size());
    LabelledPerson person = annotation.person;
    person.keypoints.resize(coco_joints().size());
    for (size_t i = 0; 3 * i < values.size(); ++i) {
      if (places[i] < 0 || values[3 * i + 2] <= 0) continue;
      person.keypoints[places[i]] = {{values[3 * i], values[3 * i + 1]}, 1};
      person.counts = !person.crowd && !annotation.said_empty;
    }
    return person;
  }

  std::map<std::string, int64_t> entries_;
  std::map<Json, LabelledPicture> pictures_;
  std::map<Json, Json> categories_;
  std::vector<Annotation> annotations_;
};

int64_t count_people(const Labels& labels, bool counting) {
  int64_t total = 0;
  for (const LabelledPicture& picture : labels.pictures)
    total += std::ranges::count(picture.people, counting, &LabelledPerson::counts);
  return total;
}

}  // namespace

int64_t Labels::people() const { return count_people(*this, true); }
int64_t Labels::ignored() const { return count_people(*this, false); }

Labels parse_labels(std::string_view text, const Warn& warn) {
  if (std::ssize(text) > limits::label_bytes)
    fail("labels are larger than the limit of {} GB", limits::label_bytes >> 30);
  refuse_foreign_text(text);
  LabelReader reader;
  reader.read(text);
  return reader.finish(warn);
}

Labels read_labels(const fs::path& path, const Warn& warn) {
  const Bytes file = map_file(path);
  return about(path.string(), [&] {
    Labels labels = parse_labels(file.view, [&](const std::string& message) { warn(path.string() + ": " + message); });
    require_unchanged(file.owner);
    return labels;
  });
}

}  // namespace posescope
