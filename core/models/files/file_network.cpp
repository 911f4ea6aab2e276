#include "models/files/file_network.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "graph/rewrites.h"

namespace posescope {
namespace {

/// Returns the axis of a picture's rows, or nothing if the input is no picture of three channels.
std::optional<size_t> row_axis(const Shape& input) {
  if (input.size() != 4) return std::nullopt;
  const size_t rows = has_channels_last(input) ? 1 : 2;
  if (rows == 2 && input[1] != 3 && input[1] != 0) return std::nullopt;
  const auto fits = [](int64_t length) { return length == 0 || is_side(length); };
  return fits(input[rows]) && fits(input[rows + 1]) ? std::optional(rows) : std::nullopt;
}

std::vector<InputSetting> settle(const FileSource& source, const NetworkKind& kind) {
  const NetworkFile& file = *source.file;
  const Declared& input = file.inputs[0];
  ModelSettings usual = kind.usual, by_file = source.by_file;
  by_file.merge(settings_in_metadata(file));
  if (const auto rows = row_axis(input.shape); rows && input.shape[*rows] * input.shape[*rows + 1] > 0)
    by_file["size"] = fmt::format("{}x{}", input.shape[*rows + 1], input.shape[*rows]);

  if (input.holds_integers() && !input.quantization && usual.contains("std")) {
    // Plain integers can only be the pixels themselves.
    usual["mean"] = input.type == DType::i8 ? "128" : "0";
    usual["std"] = "1";
    by_file.insert({*usual.find("mean"), *usual.find("std")});
  }
  by_file.insert(kind.certain.begin(), kind.certain.end());
  // The rest is measured or chosen, and so is no assumption.
  ModelSettings chosen{{"precision", "file"}};
  if (file.inputs.size() > 1) chosen["dataset"] = "0";
  usual.insert(chosen.begin(), chosen.end());
  for (const auto& [key, value] : usual) {
    if (value == "auto" || chosen.contains(key) || source.is_published) by_file.emplace(key, value);
  }
  return merge_settings(source.by_user, by_file, usual);
}

ImportPlan plan_for(const NetworkFile& file, const NetworkKind& kind, const Preprocessing& preprocessing) {
  const Shape& declared = file.inputs[0].shape;
  ImportPlan plan{declared, kind.outputs, 1, preprocessing.dataset};
  for (size_t i = 0; i < file.outputs.size() && kind.outputs.empty(); ++i) plan.outputs.push_back(file.outputs[i].name);
  if (!declared.empty()) plan.input[0] = std::max<int64_t>(declared[0], 1);

  if (const std::optional<size_t> rows = row_axis(declared)) {
    plan.batch = std::exchange(plan.input[0], 1);
    plan.input[*rows == 1 ? 3 : 1] = 3;
    const cv::Size size = preprocessing.size;
    for (const auto& [axis, length] : {std::pair(*rows, size.height), {*rows + 1, size.width}}) {
      if (length > 0 && declared[axis] != 0 && declared[axis] != length)
        fail("its input is fixed at {}, so its size can't be {}x{}", to_string(declared), size.width, size.height);
      if (length > 0) plan.input[axis] = length;
    }
  }
  if (plan.input.empty()) fail("its input has no axes, or the file does not state them");
  if (count(plan.input) == 0)
    fail("its input {} has free or empty axes, but is no picture of three channels", to_string(declared));
  return plan;
}

}  // namespace

FileNetwork::FileNetwork(const FileSource& source, bool as_detector)
    : kind(kind_of(*source.file, as_detector)),
      settings(settle(source, kind)),
      imported_(source.file->import_graph(plan_for(*source.file, kind, Preprocessing(settings)))) {}

Graph FileNetwork::graph_for(const Preprocessing& preprocessing) const {
  return preprocessing.rounds ? imported_ : without_rounding(imported_);
}

std::shared_ptr<Model> FileNetwork::model(const std::vector<InputSetting>& chosen) const {
  const Shape& input = imported_.shape(imported_.inputs[0]);
  if (!row_axis(input))
    fail("expected a picture of three channels and at most {} pixels a side as its input, not shape {}", longest_side,
         to_string(input));
  const Preprocessing preprocessing(chosen);
  const std::shared_ptr<Model> model = kind.make(graph_for(preprocessing), preprocessing);
  if (auto* poses = dynamic_cast<PoseModel*>(model.get()); poses != nullptr && preprocessing.skeleton != "auto")
    poses->skeleton = named_skeleton(preprocessing.skeleton, std::ssize(poses->skeleton->joints));
  model->input_settings = chosen;
  return model;
}

ModelSettings FileNetwork::stated_settings() const {
  ModelSettings stated;
  for (const InputSetting& setting : settings) {
    // A copy has its precision and its dataset built in.
    const bool built_in = setting.key == "precision" || setting.key == "dataset";
    if (!setting.assumed && !built_in && setting.value != "auto") stated[setting.key] = setting.value;
  }
  return as_metadata(stated);
}

}  // namespace posescope
