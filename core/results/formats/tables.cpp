// This file writes the formats that spreadsheets open.
#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/output_file.h"
#include "base/text.h"
#include "kinematics/path.h"
#include "results/formats/formats.h"

namespace posescope {
namespace {

std::string cell(double value, int digits) {
  return std::isfinite(value) ? fmt::format(",{:.{}f}", value, digits) : ",";
}

std::string cells(const Keypoint& k) {
  return std::isfinite(k.at.x + k.at.y + k.score) ? fmt::format(",{:.3f},{:.3f},{:.4f}", k.at.x, k.at.y, k.score)
                                                  : ",,,";
}

constexpr std::string_view person_columns = "frame,time,file,lane,model,backend,person";

std::string person_cells(const Header& header, const Result& result, const Pose& person) {
  const LaneInfo& lane = header.lanes[result.lane];
  const std::string& file = result.frame.file.empty() ? header.source.name : result.frame.file;
  return fmt::format("{},{:.6f},{},{},{},{},{}", result.frame.index, result.frame.time, text_cell(file), result.lane,
                     text_cell(lane.model), text_cell(lane.backend), saved_id(person));
}

class TableWriter : public Writer {
 public:
  TableWriter(const fs::path& path, Header header) : file_(path), header_(std::move(header)) {}
  std::string finish(Ending ending) override { return file_.commit(ending); }

 protected:
  // Names take a last column, and only if there are any.
  std::string name_heading() const { return header_.names.empty() ? "" : ",name"; }
  std::string name_cell(const Pose& person) const {
    if (header_.names.empty()) return "";
    return "," + (header_.names.contains(saved_id(person)) ? text_cell(header_.names.at(saved_id(person))) : "");
  }

  // So do the joints that the user has placed.
  std::string placed_heading() const { return header_.has_placed_joints ? ",placed" : ""; }
  std::string placed_cell(const Keypoint& joint) const {
    return header_.has_placed_joints ? fmt::format(",{:d}", joint.placed) : "";
  }

  OutputFile file_;
  Header header_;
};

class JointTable final : public TableWriter {
 public:
  JointTable(const fs::path& path, const Header& header)
      : TableWriter(path, header),
        with_z_(header.parts().hands || header.parts().face),
        with_world_(header.parts().world) {
    file_.write(fmt::format("{},joint,x,y,score{}{}{}{}\n", person_columns, with_z_ ? ",z" : "",
                            with_world_ ? ",world_x,world_y,world_z" : "", name_heading(), placed_heading()));
  }

  void write(const Result& result) override {
    for (const Pose& person : result.people) write_person(result, person);
    file_.flush();
  }

 private:
  void write_person(const Result& result, const Pose& person) {
    const std::string start = person_cells(header_, result, person), end = name_cell(person);
    const cv::Point3f nowhere(NAN, NAN, NAN);
    const auto row = [&](const std::string& name, const Keypoint& k, float z, const cv::Point3f& world) {
      file_.write(fmt::format("{},{}{}{}{}{}{}\n", start, text_cell(name), cells(k), with_z_ ? cell(z, 2) : "",
                              with_world_ ? cell(world.x, 4) + cell(world.y, 4) + cell(world.z, 4) : "", end,
                              placed_cell(k)));
    };
    for (size_t i = 0; i < person.keypoints.size(); ++i)
      row(person.skeleton->joints[i], person.keypoints[i], NAN, person.world.empty() ? nowhere : person.world[i]);
    for (const PointSet& set : point_sets) {
      // The dot keeps them apart from a whole-body model's own joints, such as face_0.
      for (size_t i = 0; const cv::Point3f& point : person.*set.points)
        row(fmt::format("{}.{}", set.name, i++), as_keypoint(flat(point), result.frame), point.z, nowhere);
    }
    for (size_t ring = 0; ring < person.mask.size(); ++ring) {
      for (size_t i = 0; const Point& point : person.mask[ring])
        row(fmt::format("mask.{}.{}", ring, i++), {point, 1}, NAN, nowhere);
    }
  }

  bool with_z_, with_world_;
};

class AngleTable final : public TableWriter {
 public:
  AngleTable(const fs::path& path, const Header& header) : TableWriter(path, header) {
    file_.write(person_columns);
    for (size_t angle = 0; angle < angle_count; ++angle) file_.write("," + angle_name(angle));
    file_.write(name_heading() + placed_heading() + ",measured_in\n");
  }

  void write(const Result& result) override {
    for (const Pose& person : result.people) {
      file_.write(person_cells(header_, result, person));
      for (const float value : angles_of(person)) file_.write(cell(value, 1));
      const std::string placed = header_.has_placed_joints ? "," + text_cell(join(placed_joints(person), " ")) : "";
      file_.write(fmt::format("{}{},{}\n", name_cell(person), placed, name_of(angle_kind(person))));
    }
    file_.flush();
  }
};

class MotionTable final : public TableWriter {
 public:
  MotionTable(const fs::path& path, const Header& header) : TableWriter(path, header) {
    if (header.source.kind == SourceKind::pictures) fail("{}: motion needs a video, not pictures", path.string());
    file_.write("frame,time,person,joint,x,y,speed,unit" + name_heading() + placed_heading() + "\n");
  }

  void write(const Result& result) override {
    const Ruler ruler(header_.measuring.scale, header_.source.size);
    const int digits = ruler.in_metres ? 4 : 2;
    for (const Pose& person : result.people) {
      for (int joint = 0; joint < std::ssize(person.keypoints); ++joint) {
        const PathPoint point = point_of(person, joint, result.frame.index, ruler);
        file_.write(fmt::format("{},{:.6f},{},{}{}{}{},{}{}{}\n", result.frame.index, result.frame.time,
                                saved_id(person), text_cell(person.skeleton->joints[joint]), cell(point.x, digits),
                                cell(point.y, digits), cell(point.speed, digits), ruler.unit(), name_cell(person),
                                placed_cell(person.keypoints[joint])));
      }
      if (result.frame.index >= header_.motion->at(saved_id(person)).back().frame) paths_.erase(saved_id(person));
    }
  }

 private:
  PathPoint point_of(const Pose& person, int joint, int64_t frame, const Ruler& ruler) {
    std::vector<std::vector<PathPoint>>& paths = paths_[saved_id(person)];
    if (paths.empty()) {
      for (const std::string& name : person.skeleton->joints)
        paths.push_back(path_of(header_.motion->at(saved_id(person)), name, ruler));
    }
    const auto found = std::ranges::lower_bound(paths[joint], frame, {}, &PathPoint::frame);
    return found != paths[joint].end() && found->frame == frame ? *found : PathPoint{0, 0, NAN, NAN, NAN};
  }

  std::map<int, std::vector<std::vector<PathPoint>>> paths_;  // These are each joint's, of those who are in view.
};

/// Every person has their own columns, so the header is known only at the end. Rows wait in a temporary file.
class DeepLabCutTable final : public TableWriter {
 public:
  DeepLabCutTable(const fs::path& path, const Header& header)
      : TableWriter(path, header), joints_(header.lanes[0].skeleton->joints) {
    if (!rows_) fail("{}: no temporary file can be made", path.string());
  }

  void write(const Result& result) override {
    std::vector<const Pose*> by_column;
    for (int place = 1; const Pose& person : result.people) {
      // Ids mean nothing from one picture to the next, so pictures share their columns.
      int id = saved_id(person);
      if (header_.source.kind == SourceKind::pictures) id = place;
      ++place;
      const size_t column = columns_.emplace(id, columns_.size()).first->second;
      by_column.resize(std::max(by_column.size(), column + 1));
      by_column[column] = &person;
    }
    std::string row = std::to_string(result.frame.index);
    for (const Pose* person : by_column) {
      for (size_t i = 0; i < joints_.size(); ++i) row += person != nullptr ? cells(person->keypoints[i]) : ",,,";
    }
    fmt::print(rows_.get(), "{}\n", row);
  }

  std::string finish(Ending ending) override {
    std::vector<int> ids(std::max<size_t>(columns_.size(), 1), 1);
    for (const auto& [id, column] : columns_) ids[column] = id;
    std::array<std::string, 4> lines{"scorer", "individuals", "bodyparts", "coords"};
    for (const int id : ids) {
      for (const std::string& joint : joints_) {
        for (const char* coordinate : {"x", "y", "likelihood"}) {
          const std::array<std::string, 4> labels{"posescope", individual(id), text_cell(joint), coordinate};
          for (size_t i = 0; i < lines.size(); ++i) lines[i] += "," + labels[i];
        }
      }
    }
    for (const std::string& line : lines) file_.write(line + "\n");

    if (std::fflush(rows_.get()) != 0) fail("the temporary folder is full");
    std::rewind(rows_.get());
    std::string row;
    for (int c = 0; (c = std::getc(rows_.get())) != EOF;) {
      if (c != '\n') {
        row += static_cast<char>(c);
        continue;
      }
      // A row from before somebody came in lacks their cells.
      const size_t missing_cells = 3 * ids.size() * joints_.size() - std::ranges::count(row, ',');
      file_.write(row + std::string(missing_cells, ',') + "\n");
      row.clear();
    }
    return file_.commit(ending);
  }

 private:
  /// Returns the label of a person's columns. No two are alike, though names may be.
  std::string individual(int id) const {
    const auto named = header_.names.find(id);
    if (named == header_.names.end()) return fmt::format("person{}", id);
    const bool shared = std::ranges::count(header_.names, named->second, &Names::value_type::second) > 1;
    return text_cell(shared ? fmt::format("{} {}", named->second, id) : named->second);
  }

  std::vector<std::string> joints_;
  std::map<int, size_t> columns_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> rows_{std::tmpfile(), std::fclose};
};

}  // namespace

std::string text_cell(const std::string& text) {
  const bool formula = !text.empty() && std::string_view("=+-@\t\r").find(text[0]) != std::string_view::npos;
  std::string cell = formula ? "'" : "";
  for (const char c : without_controls(text, "\t\r\n")) cell.append(c == '"' ? 2 : 1, c);
  return cell.find_first_of(",;\"\t\r\n") == std::string::npos ? cell : '"' + cell + '"';
}

Format csv_format() { return {"csv", {".csv"}, "Table of joints", false, make_writer<JointTable>}; }
Format angles_format() {
  return {.name = "angles",
          .extensions = {".csv"},
          .title = "Table of angles",
          .open = make_writer<AngleTable>,
          .by_name_only = true,
          .only_joints = true};
}

Format motion_format() {
  return {.name = "motion",
          .extensions = {".csv"},
          .title = "Table of positions and speeds",
          .one_lane = true,
          .open = make_writer<MotionTable>,
          .by_name_only = true,
          .looks_ahead = true,
          .only_joints = true};
}

Format deeplabcut_format() {
  return {.name = "deeplabcut",
          .extensions = {".csv"},
          .title = "DeepLabCut's table",
          .one_lane = true,
          .open = make_writer<DeepLabCutTable>,
          .by_name_only = true,
          .only_joints = true};
}

}  // namespace posescope
