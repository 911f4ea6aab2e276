// This file reads Ultralytics' format for poses. A line has the class, the box's centre and size, and then each joint's
// x, y and perhaps visibility. Coordinates run from 0 to 1, and a picture with no file has nobody in it.
#include <algorithm>
#include <set>
#include <sstream>

#include "base/error.h"
#include "base/input_file.h"
#include "base/limits.h"
#include "base/text.h"
#include "evaluation/label_joints.h"
#include "frame/source_info.h"

namespace posescope {
namespace {

constexpr size_t box_fields = 5;

/// Returns the wanted files' paths from the folder, in natural order. Hidden ones are left out.
std::vector<fs::path> files_under(const fs::path& folder, const std::function<bool(const fs::path&)>& wanted) {
  std::vector<fs::path> files;
  for (fs::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
    if (entry->path().filename().string().starts_with('.'))
      entry.disable_recursion_pending();
    else if (wanted(entry->path()))
      files.push_back(entry->path().lexically_relative(folder));
  }
  std::ranges::sort(files, natural_less, [](const fs::path& file) -> const std::string& { return file.native(); });
  return files;
}

/// Returns three numbers for each joint. Where the line has only two, a joint at or before the corner is not labelled.
std::vector<float> joint_values(std::span<const float> numbers) {
  if (numbers.empty()) fail("it has only a box, as labels for detection do, and no keypoints");
  if (numbers.size() % 3 == 0) return {numbers.begin(), numbers.end()};
  if (numbers.size() % 2 != 0) fail("its {} numbers after the box are not two or three for each joint", numbers.size());
  std::vector<float> values;
  for (size_t i = 0; i < numbers.size(); i += 2) {
    const float x = numbers[i], y = numbers[i + 1];
    const bool labelled = x >= 0 && y >= 0 && x + y > 0;
    values.insert(values.end(), {x, y, labelled ? 1.0F : 0.0F});
  }
  return values;
}

LabelledPerson person_in(const std::vector<float>& numbers) {
  if (numbers.size() < box_fields) fail("it has {} numbers, where a class and a box take five", numbers.size());
  const std::vector<float> values = joint_values(std::span(numbers).subspan(box_fields));
  const Point centre(numbers[1], numbers[2]), size(numbers[3], numbers[4]);
  LabelledPerson person{LabelJoints::counted(values.size() / 3).keypoints(values),
                        {centre - size / 2, centre + size / 2}};
  const Box room(-0.5F, -0.5F, 2, 2);  // A person can reach a little past the picture.
  const auto in_room = [&](const Keypoint& joint) { return room.contains(joint.at); };
  if (!room.contains(centre) || !room.contains(size) || !std::ranges::all_of(person.keypoints, in_room))
    fail("its coordinates must run from 0 to 1");
  person.counts = std::ranges::count(person.keypoints, 1.0F, &Keypoint::score) > 0;
  return person;
}

std::vector<LabelledPerson> people_in(const fs::path& path) {
  if (fs::is_empty(path)) return {};
  const Bytes file = read_file(path, limits::header_bytes);

  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  const std::string_view text = file.view.substr(file.view.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
  std::vector<LabelledPerson> people;
  for (int number = 0; const std::string& line : split(text, '\n')) {
    with_context(fmt::format("{}: line {}", path.string(), ++number), [&] {
      std::istringstream words(line);
      std::vector<float> numbers;
      for (std::string word; words >> word;) {
        const std::optional<double> value = parse_number(word);
        if (!value || !(std::abs(*value) < 1e9))
          fail("'{:.40}' is no number; expected numbers with spaces between them", word);
        numbers.push_back(static_cast<float>(*value));
      }
      if (!numbers.empty()) people.push_back(person_in(numbers));
    });
  }

  return people;
}

}  // namespace

Labels read_yolo_labels(const fs::path& folder, const fs::path& pictures, const Warn& warn) {
  const std::vector<fs::path> files = files_under(folder, [](const fs::path& file) {
    // Labelling tools name the classes in that file.
    return file.extension() == ".txt" && file.filename() != "classes.txt";
  });
  if (files.empty()) fail("{}: it holds no .txt files; labels are such a folder, or a .json file", folder.string());
  const std::set<fs::path> listed(files.begin(), files.end());
  std::set<fs::path> unused = listed;
  Labels labels;
  for (const fs::path& picture : files_under(pictures, has_picture_extension)) {
    const fs::path file = fs::path(picture).replace_extension(".txt");
    LabelledPicture& labelled = labels.pictures.emplace_back(LabelledPicture{.file = picture, .normalised = true});
    if (!listed.contains(file)) continue;
    if (unused.erase(file) == 0)
      fail("{}: two pictures have its name, one of them {}", (folder / file).string(), picture.string());
    labelled.people = people_in(folder / file);
  }
  if (!unused.empty())
    fail("{}: {} has no picture of that name, so its people can't be scored", (folder / *unused.begin()).string(),
         pictures.string());
  if (labels.pictures.size() > files.size())
    warn(fmt::format("{} pictures have no .txt, so they are taken to show nobody",
                     labels.pictures.size() - files.size()));
  for (int joint = 0; joint < int{coco_count}; ++joint) labels.joints.push_back(joint);
  with_context(folder.string(), [&] { require_coco_order(labels); });
  return labels;
}

}  // namespace posescope
