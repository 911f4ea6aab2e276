#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace posescope {

using ModelSettings = std::map<std::string, std::string>;

/// `ModelSpec` is a model or detector as the user names it: a published name or a path, and then any settings, as in
/// "pose.onnx:order=bgr:std=255". It is parsed once, where the text enters the program.
struct ModelSpec {
  ModelSpec() = default;
  explicit ModelSpec(const std::string& text);
  ModelSpec(const char* literal) : ModelSpec(std::string(literal)) {}

  static ModelSpec of(const std::string& name, const ModelSettings& settings);

  std::string text;  // Results and messages repeat this as it was typed.
  std::string name;
  ModelSettings settings;

  /// An empty spec for a detector stands for the one that the model is paired with.
  bool empty() const { return text.empty(); }

  /// Returns when the file, or the newest file in the folder, was last written. A published name always gives the same.
  std::filesystem::file_time_type last_written() const;

  bool operator==(const ModelSpec& other) const { return text == other.text; }
};

}  // namespace posescope
