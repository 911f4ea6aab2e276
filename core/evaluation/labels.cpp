#include "evaluation/labels.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/error.h"
#include "base/input_file.h"
#include "base/limits.h"

namespace posescope {
namespace {

/// This is the usual share of a box that its person covers, as MMPose takes it for labels that have no outlines.
constexpr double area_in_box = 0.53;

int64_t count_people(const Labels& labels, bool counting) {
  int64_t total = 0;
  for (const LabelledPicture& picture : labels.pictures)
    total += std::ranges::count(picture.people, counting, &LabelledPerson::counts);
  return total;
}

void guess_areas(Labels& labels, const Warn& warn) {
  int64_t guessed = 0;
  for (LabelledPicture& picture : labels.pictures) {
    for (LabelledPerson& person : picture.people) {
      if (person.area != 0) continue;
      person.area = area_in_box * person.box.area();
      guessed += person.counts ? 1 : 0;
    }
  }
  if (guessed > 0) warn(fmt::format("{} people have no area, so it is taken as {} of their box", guessed, area_in_box));
}

/// Labelling tools write a picture's path in their own storage. This returns the longest end of that path that the
/// folder has.
std::string place_in(const fs::path& folder, const std::string& file) {
  std::error_code unreachable;
  for (size_t start = 0;; start = file.find('/', start) + 1) {
    if (fs::is_regular_file(folder / file.substr(start), unreachable)) return file.substr(start);
    if (file.find('/', start) == std::string::npos) return file;
  }
}

void find_pictures(Labels& labels, const fs::path& folder) {
  std::map<std::string, std::string> stated;  // This maps each picture's place to the name that the labels gave it.
  for (LabelledPicture& picture : labels.pictures) {
    const std::string place = place_in(folder, picture.file);
    if (const std::string& other = stated.emplace(place, picture.file).first->second; other != picture.file)
      fail("both {} and {} would be the picture {}; give the folder that their names start from", other, picture.file,
           (folder / place).string());
    picture.file = place;
  }
}

Labels read_coco_labels(const fs::path& path, const fs::path& pictures, const Warn& warn) {
  const Bytes file = read_file(path, limits::label_bytes);
  return with_context(path.string(), [&] {
    if (extension_of(path) == ".txt") fail("for YOLO's format, give the folder that holds the .txt files");
    Labels labels = parse_coco_labels(file.view, warn);

    find_pictures(labels, pictures);
    return labels;
  });
}

}  // namespace

int64_t Labels::people() const { return count_people(*this, true); }
int64_t Labels::ignored() const { return count_people(*this, false); }

bool LabelledPicture::fit_to(cv::Size upright) {
  if (normalised) {
    normalised = false;
    const auto in_pixels = [&](Point unit) {
      return Point(unit.x * static_cast<float>(upright.width), unit.y * static_cast<float>(upright.height));
    };
    for (LabelledPerson& person : people) {
      person.box = {in_pixels(person.box.tl()), in_pixels(person.box.br())};
      person.area *= upright.area();
      for (Keypoint& joint : person.keypoints) joint.at = in_pixels(joint.at);
    }
  }
  if (size.empty() || size == upright) return true;
  if (size != cv::Size(upright.height, upright.width)) return false;
  // Some tools state a photo's size as it is stored, though they show it upright. Others label it as it is stored.
  const Box room = expanded(cv::Rect({}, upright), 0.02F * static_cast<float>(std::max(size.width, size.height)));
  for (const LabelledPerson& person : people) {
    if (person.box.br().x > room.br().x || person.box.br().y > room.br().y)
      fail(
          "{}: its labels are for the picture lying on its side, at {}×{}; save the pictures without their EXIF "
          "orientation, or label them upright",
          file, size.width, size.height);
  }
  return true;
}

Labels read_labels(const fs::path& path, const fs::path& pictures, const Warn& warn) {
  const Warn named = [&](const std::string& message) { warn(path.string() + ": " + message); };
  Labels labels =
      fs::is_directory(path) ? read_yolo_labels(path, pictures, named) : read_coco_labels(path, pictures, named);
  if (labels.people() == 0) fail("{}: nobody in its images has a labelled joint", path.string());
  guess_areas(labels, named);
  return labels;
}

}  // namespace posescope
