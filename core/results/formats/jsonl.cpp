#include "results/formats/jsonl.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "kinematics/angles.h"
#include "kinematics/body.h"
#include "results/formats/formats.h"

namespace posescope {
namespace {

constexpr int64_t most_frames = int64_t{1} << 50;

OrderedJson numbers_json(const std::vector<float>& values, double resolution) {
  OrderedJson list = OrderedJson::array();
  for (const float value : values) list.push_back(rounded(value, resolution));
  return list;
}

OrderedJson points_json(const Points& points, double resolution) {
  OrderedJson list = OrderedJson::array();
  for (const cv::Point3f& p : points) list.push_back(numbers_json({p.x, p.y, p.z}, resolution));
  return list;
}

void write_parts(const Pose& person, OrderedJson& entry) {
  if (!person.world.empty()) entry["world"] = points_json(person.world, saved_resolution::world);
  if (!person.left_hand.empty()) entry["hands"]["left"] = points_json(person.left_hand, saved_resolution::part);
  if (!person.right_hand.empty()) entry["hands"]["right"] = points_json(person.right_hand, saved_resolution::part);
  if (!person.face.empty()) entry["face"] = points_json(person.face, saved_resolution::part);
  for (const std::vector<Point>& ring : person.mask) {
    OrderedJson& list = entry["mask"].emplace_back(OrderedJson::array());
    for (const Point& p : ring) list.push_back(numbers_json({p.x, p.y}, saved_resolution::outline));
  }
}

/// Both are lists in the order of `body_joints`.
constexpr std::array<std::pair<const char*, float Keypoint::*>, 2> depth_lists{
    {{"hints", &Keypoint::hint}, {"depths", &Keypoint::depth}}};

void write_measures(const Pose& person, OrderedJson& entry) {
  for (const AngleKind kind : {AngleKind::picture, AngleKind::space}) {
    if (const std::optional<Angles>& angles = settled_angles(person.measures, kind))
      entry["signs"][name_of(kind)] = numbers_json({angles->begin(), angles->end()}, 10);
  }
  for (const auto& [key, metres] : depth_lists) {
    std::vector<float> values;
    for (const Joint joint : body_joints) values.push_back(person.joint(joint) ? person.joint(joint)->*metres : NAN);
    if (std::ranges::any_of(values, [](float value) { return std::isfinite(value); }))
      entry[key] = numbers_json(values, depth_resolution);
  }
}

OrderedJson person_json(const Pose& person) {
  OrderedJson keypoints = OrderedJson::array();
  for (const Keypoint& k : person.keypoints)
    keypoints.push_back({rounded(k.at.x, saved_resolution::joint), rounded(k.at.y, saved_resolution::joint),
                         rounded(k.score, saved_resolution::score)});
  const Box& box = person.box;
  OrderedJson entry{{"id", saved_id(person)},
                    {"score", rounded(person.score, saved_resolution::score)},
                    {"box", numbers_json({box.x, box.y, box.width, box.height}, saved_resolution::box)},
                    {"keypoints", keypoints}};
  if (person.yaw) entry["yaw"] = *person.yaw;
  for (const std::string& joint : placed_joints(person)) entry["placed"].push_back(joint);
  write_measures(person, entry);
  write_parts(person, entry);
  return entry;
}

/// JSON writes NaN as null.
float real(const Json& value) { return value.is_null() ? NAN : value.get<float>(); }

Box box_from(const Json& list) { return {real(list.at(0)), real(list.at(1)), real(list.at(2)), real(list.at(3))}; }

/// Reads a list of points, which is empty if the key is absent.
Points points_in(const Json& object, const char* key, size_t count) {
  Points points;
  if (!object.contains(key)) return points;
  for (const Json& p : object[key]) points.emplace_back(real(p.at(0)), real(p.at(1)), real(p.at(2)));
  if (!points.empty() && points.size() != count) fail("'{}' has {} points, not {}", key, points.size(), count);
  return points;
}

template <size_t count>
std::optional<std::array<float, count>> numbers_in(const Json& object, const char* key) {
  if (!object.contains(key)) return std::nullopt;
  if (object[key].size() != count) fail("'{}' has {} numbers, not {}", key, object[key].size(), count);
  std::array<float, count> numbers{};
  std::ranges::transform(object[key], numbers.begin(), real);
  return numbers;
}

void read_measures(const Json& entry, cv::Size frame, Pose& person) {
  for (const auto& [key, metres] : depth_lists) {
    const auto values = numbers_in<body_joints.size()>(entry, key);
    for (size_t place = 0; values && place < body_joints.size(); ++place) {
      if (const int joint = person.skeleton->find(body_joints[place]); joint >= 0)
        person.keypoints[joint].*metres = (*values)[place];
    }
  }
  if (!entry.contains("signs")) return;
  for (const AngleKind kind : {AngleKind::picture, AngleKind::space})
    settled_angles(person.measures, kind) = numbers_in<angle_count>(entry["signs"], name_of(kind));
  if (!entry.contains("depths") || !has_limbs(*person.skeleton) || frame.empty()) person.measures.in_space.reset();
  person.measures.lens = Lens::usual(frame);
}

void read_parts(const Json& entry, Pose& person) {
  person.world = points_in(entry, "world", person.keypoints.size());
  person.face = points_in(entry, "face", face_points);
  if (entry.contains("hands")) {
    person.left_hand = points_in(entry["hands"], "left", hand_points);
    person.right_hand = points_in(entry["hands"], "right", hand_points);
  }
  for (const Json& ring : entry.value("mask", Json::array())) {
    person.mask.emplace_back();
    for (const Json& p : ring) person.mask.back().emplace_back(real(p.at(0)), real(p.at(1)));
  }
}

/// Unknown parts are passed over, since a later version may have more.
Parts known_parts(const std::vector<std::string>& names) {
  Parts parts;
  for (const auto& [name, part] : all_parts) parts.*part = std::ranges::count(names, name) > 0;
  return parts;
}

LaneInfo parse_lane(const Json& lane) {
  const std::vector<std::string> names = lane.at("joints");
  Skeleton::Edges edges;
  for (const Json& edge : lane.value("edges", Json::array())) {
    const auto joint = [&](int end) {
      return static_cast<int>(whole_number(edge.at(end), "a joint in edges", 0, std::ssize(names) - 1));
    };
    edges.push_back({joint(0), joint(1)});
  }
  return {lane.value("model", "unknown"),
          lane.value("backend", "unknown"),
          lane.value("caveat", ""),
          std::make_shared<Skeleton>(names, edges),
          lane.value("detector", ""),
          known_parts(lane.value("parts", std::vector<std::string>())),
          lane.value("settings", ""),
          lane.value("warning", ""),
          whole_number(lane.value("emulated_bytes", Json(0)), "emulated_bytes", 0, INT64_MAX)};
}

cv::Size size_in(const Json& object, cv::Size otherwise) {
  if (!object.contains("width") || !object.contains("height")) return otherwise;
  const auto side = [&](const char* key) { return static_cast<int>(whole_number(object[key], key, 0, 1 << 27)); };
  const cv::Size size(side("width"), side("height"));
  check_picture_size(size.width, size.height);
  return size;
}

/// Returns the number under a key, or NaN where there is none.
double number_in(const Json& object, const char* key) {
  return object.contains(key) && object[key].is_number() ? object[key].get<double>() : NAN;
}

class JsonlWriter final : public Writer {
 public:
  JsonlWriter(const fs::path& path, const Header& header) : file_(path), header_(header) {
    const fs::path folder =
        descriptor_named(path) ? fs::current_path() : fs::weakly_canonical(fs::absolute(path)).parent_path();
    OrderedJson line = to_json(header, folder);
    if (file_.can_overwrite() || header.unfinished) line["finished"] = false;
    last_value_ = std::ssize(to_text(line)) - std::ssize(std::string_view("false}"));
    put(line);
  }

  void write(const Result& result) override {
    put(to_json(result, header_));
    if (header_.may_be_followed) file_.publish();
  }

  std::string finish(Ending ending) override {
    if (ending == Ending::whole && !header_.unfinished && file_.can_overwrite()) file_.overwrite(last_value_, "true ");
    return file_.commit(ending);
  }

 private:
  void put(const OrderedJson& line) {
    file_.write(to_text(line) + "\n");
    file_.flush();
  }

  OutputFile file_;
  Header header_;
  int64_t last_value_;  // The value of "finished" stands here, and is changed in place at the end.
};

}  // namespace

OrderedJson to_json(const Header& header, const fs::path& folder) {
  OrderedJson lanes = OrderedJson::array();
  for (const LaneInfo& lane : header.lanes) {
    lanes.push_back({{"model", lane.model},
                     {"backend", lane.backend},
                     {"joints", lane.skeleton->joints},
                     {"edges", lane.skeleton->edges}});
    if (!lane.detector.empty()) lanes.back()["detector"] = lane.detector;
    if (!lane.caveat.empty()) lanes.back()["caveat"] = lane.caveat;
    if (lane.emulated_bytes > 0) lanes.back()["emulated_bytes"] = lane.emulated_bytes;
    if (!lane.settings.empty()) lanes.back()["settings"] = lane.settings;
    if (!lane.warning.empty()) lanes.back()["warning"] = lane.warning;
    if (lane.parts != Parts()) lanes.back()["parts"] = lane.parts.names();
  }
  const SourceInfo& source = header.source;
  OrderedJson line{
      {"format", "posescope"},
      {"version", 1},
      {"source",
       {{"name", source.name}, {"width", source.size.width}, {"height", source.size.height}, {"fps", source.fps}}},
      {"lanes", lanes}};
  if (const Fingerprint& known = source.fingerprint; !known.digest.empty()) {
    if (!source.path.empty()) line["source"]["path"] = fs::proximate(source.path, folder).string();
    line["source"]["fingerprint"] = {
        {"digest", known.digest}, {"frames", known.frames}, {"thumbnail", known.thumbnail}};
  }
  if (const SlowMotion& slow = source.slow_motion; slow != SlowMotion())
    line["source"]["slow_motion"] = {{"factor", slow.factor},
                                     {"from", slow.origin == SlowMotion::Origin::tag ? "tag" : "user"}};
  if (header.range != FrameRange()) line["range"] = to_json(header.range);
  for (const auto& [id, name] : header.names) line["names"][std::to_string(id)] = name;
  if (header.measuring.scale) line["scale"] = to_json(*header.measuring.scale);
  if (header.measuring.counting != count_the_best) line["count"] = counting_name(header.measuring.counting);
  if (header.has_placed_joints) line["placed"] = true;
  return line;
}

OrderedJson to_json(const Result& result, const Header& header) {
  OrderedJson line{{"frame", result.frame.index},
                   {"time", rounded(result.frame.time, saved_resolution::time)},
                   {"lane", result.lane}};
  if (!result.frame.file.empty()) line["file"] = result.frame.file;
  if (const cv::Size size = result.frame.size(); !size.empty() && size != header.source.size)
    line.update({{"width", size.width}, {"height", size.height}});
  if (result.repeated) line["repeated"] = true;
  line["people"] = OrderedJson::array();
  for (const Pose& person : result.people) line["people"].push_back(person_json(person));
  const Timing& ms = result.ms;
  line["ms"] = {{"total", rounded(ms.total, 100)},
                {"search", rounded(ms.search, 100)},
                {"crop", rounded(ms.crop, 100)},
                {"network", rounded(ms.network, 100)},
                {"decode", rounded(ms.decode, 100)}};
  if (result.parts.hands) line["ms"]["hands"] = rounded(ms.hands, 100);
  if (result.parts.face) line["ms"]["face"] = rounded(ms.face, 100);
  return line;
}

OrderedJson to_json(const FrameRange& range) {
  OrderedJson json{{"first", range.first}};
  if (range.last != FrameRange().last) json["last"] = range.last;
  return json;
}

FrameRange parse_range(const Json& json) {
  FrameRange range{whole_number(json.value("first", Json(0)), "the range's first", 0, most_frames)};
  if (json.contains("last")) range.last = whole_number(json["last"], "the range's last", range.first, most_frames);
  return range;
}

OrderedJson to_json(const Scale& scale) {
  OrderedJson json{{"metres", scale.metres}};
  if (const auto& line = scale.line) json["line"] = {(*line)[0].x, (*line)[0].y, (*line)[1].x, (*line)[1].y};
  if (scale.person) json["person"] = *scale.person;
  if (scale.pixels > 0) json["pixels"] = scale.pixels;
  return json;
}

Scale parse_scale(const Json& json) {
  Scale scale{.metres = number_in(json, "metres"), .pixels = json.value("pixels", 0.0)};
  if (json.contains("line")) {
    const std::array<float, 4> ends = json["line"];
    scale = line_scale({ends[0], ends[1]}, {ends[2], ends[3]}, scale.metres);
  }
  if (json.contains("person")) scale.person = whole_number(json["person"], "the scale's person", 0, INT_MAX);
  if (!(scale.metres > 0 && scale.pixels >= 0)) fail("its scale has no positive length");
  return scale;
}

Header parse_header(const Json& line) {
  if (!line.contains("format") || line["format"] != "posescope") fail("this is not a posescope result file");
  if (line.value("version", Json()) != 1) fail("this file's version is not 1; it needs a newer posescope");
  Header header;
  const Json source = line.value("source", Json::object());
  header.source.name = source.value("name", "");
  header.source.size = size_in(source, {});
  header.source.fps = std::fmax(number_in(source, "fps"), 0);
  if (const Json slow = source.value("slow_motion", Json()); !slow.is_null()) {
    header.source.slow_motion = {number_in(slow, "factor"),
                                 slow.value("from", "") == "tag" ? SlowMotion::Origin::tag : SlowMotion::Origin::user};
    if (!(header.source.slow_motion.factor > 0)) fail("the factor of its slow motion is no positive number");
  }
  // A path counts only with a fingerprint, so that results from someone else can't show just any file of the user's.
  if (const Json known = source.value("fingerprint", Json::object()); !known.value("digest", "").empty()) {
    header.source.path = source.value("path", "");
    header.source.fingerprint = {known["digest"], whole_number(known.at("frames"), "frames", 0, most_frames)};
    for (const Json& level : known.at("thumbnail"))
      header.source.fingerprint.thumbnail.push_back(
          static_cast<uint8_t>(whole_number(level, "a level in thumbnail", 0, 255)));
  }
  for (const Json& lane : line.at("lanes")) header.lanes.push_back(parse_lane(lane));
  if (header.lanes.empty()) fail("the header lists no lanes");
  header.range = parse_range(line.value("range", Json::object()));
  for (const auto& [id, name] : line.value("names", std::map<std::string, std::string>()))
    header.names[static_cast<int>(whole_number(parse_number(id).value_or(-1), "an id in names", 0, INT_MAX))] = name;
  if (line.contains("scale")) header.measuring.scale = parse_scale(line["scale"]);
  header.measuring.counting = counting_named(line.value("count", counting_name(count_the_best)));
  header.has_placed_joints = line.value("placed", false);
  header.unfinished = !line.value("finished", true);
  return header;
}

Result parse_result(const Json& line, const Header& header) {
  Result result;
  result.frame.index = whole_number(line.at("frame"), "frame", 0, most_frames);
  result.frame.time = number_in(line, "time");
  if (std::isnan(result.frame.time))
    result.frame.time = header.source.fps > 0 ? static_cast<double>(result.frame.index) / header.source.fps : 0;
  result.frame.file = line.value("file", "");
  result.frame.stated_size = size_in(line, header.source.size);
  result.lane = static_cast<int>(whole_number(line.at("lane"), "lane", 0, std::ssize(header.lanes) - 1));
  result.repeated = line.value("repeated", false);
  const Json ms = line.value("ms", Json::object());
  result.ms = {ms.value("search", 0.0), ms.value("crop", 0.0), ms.value("network", 0.0), ms.value("decode", 0.0),
               ms.value("total", 0.0)};
  result.ms.hands = ms.value("hands", 0.0);
  result.ms.face = ms.value("face", 0.0);
  result.parts = header.lanes[result.lane].parts;
  for (const Json& entry : line.at("people")) {
    const auto id = static_cast<int>(whole_number(entry.at("id"), "id", 0, INT_MAX));
    Pose person{.score = real(entry.at("score")), .skeleton = header.lanes[result.lane].skeleton};
    if (id != saved_id(Pose())) person.id = id;
    for (const Json& k : entry.at("keypoints"))
      person.keypoints.push_back({{real(k.at(0)), real(k.at(1))}, real(k.at(2))});
    if (person.keypoints.size() != person.skeleton->joints.size())
      fail("a person has {} keypoints, but the lane has {} joints", person.keypoints.size(),
           person.skeleton->joints.size());
    for (const std::string& name : entry.value("placed", std::vector<std::string>())) {
      if (const int joint = person.skeleton->find(name); joint >= 0) person.keypoints[joint].placed = true;
    }
    if (entry.contains("yaw")) person.yaw = static_cast<int>(whole_number(entry["yaw"], "yaw", 0, 90));
    const Json box = entry.value("box", Json());
    person.box = box.is_null() ? box_around(person.keypoints) : box_from(box);
    read_measures(entry, result.frame.size(), person);
    read_parts(entry, person);
    result.people.push_back({std::move(person)});
  }
  result.ms.passes = static_cast<int>(result.people.size());
  return result;
}

Format jsonl_format() { return {"jsonl", {".jsonl"}, "Results as JSON lines", false, make_writer<JsonlWriter>}; }

}  // namespace posescope
