#pragma once

#include "results/result.h"

namespace posescope {

struct Format {
  std::string name;
  std::vector<std::string> extensions;  // The first is the usual one.
  std::string title;
  bool one_lane = false;
  std::function<std::unique_ptr<Writer>(const fs::path&, const Header&)> open;
  bool by_name_only = false;  // Another format has this one's extension.
  bool draws = false;         // The format shows the frames, so the overlay applies to it.
  bool looks_ahead = false;   // The format needs the header's `motion`.
  bool only_joints = false;   // The format holds no parts.
  bool uses_motion = false;   // The format uses the header's `motion` if there is any.

  bool has_extension_of(const fs::path& path) const;
  bool measures_motion() const { return looks_ahead || uses_motion; }
};

/// Returns the formats that hold numbers. ui/render adds those that hold pictures.
const std::vector<Format>& data_formats();

struct Output {
  std::string path;
  std::string format;  // With "", the extension gives the format.
};

/// Returns the format that the output names, or else the one that its extension names.
const Format& format_of(const Output& output, const std::vector<Format>& formats);

/// Fails, before anything is written, on an unknown format, a missing folder, or an output that is an input or is
/// named twice.
void check_outputs(const std::vector<Output>& outputs, const std::vector<Format>& formats, const SourceInfo& source,
                   size_t lanes);

Writers open_writers(const std::vector<Output>& outputs, const std::vector<Format>& formats, const Header& header);

template <class Kind>
std::unique_ptr<Writer> make_writer(const fs::path& path, const Header& header) {
  return std::make_unique<Kind>(path, header);
}

/// Returns a cell of a CSV that stays text, since a spreadsheet would run one that begins like a formula.
std::string text_cell(const std::string& text);

Format jsonl_format();
Format csv_format();
Format angles_format();
Format motion_format();
Format summary_format();
Format deeplabcut_format();
Format bvh_format();
Format coco_format();
Format openpose_format();
Format osc_format(bool mirror = false);

}  // namespace posescope
