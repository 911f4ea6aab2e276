#pragma once

#include "models/files/kinds.h"

namespace posescope {

/// `FileSource` is a file, and what is said of it.
struct FileSource {
  std::shared_ptr<const NetworkFile> file;
  ModelSettings by_user, by_file;
  std::filesystem::path path{};
  bool is_published = false;  // A published model has the settings that are usual for its kind.
};

/// `FileNetwork` is a file's graph, with its kind and its settings. It can be of no known kind.
class FileNetwork {
 public:
  explicit FileNetwork(const FileSource& source, bool as_detector = false);

  const NetworkKind kind;
  const std::vector<InputSetting> settings;

  /// Returns the network alone, with the file's own inputs and outputs.
  Graph graph() const { return graph_for(Preprocessing(settings)); }
  /// Puts around the network what its kind needs. The settings may differ from its own in all but `size` and `dataset`.
  std::shared_ptr<Model> model(const std::vector<InputSetting>& chosen) const;
  /// Returns what a copy's metadata must hold of the settings that the file or the user has stated.
  ModelSettings stated_settings() const;

 private:
  Graph graph_for(const Preprocessing& preprocessing) const;

  Graph imported_;
};

}  // namespace posescope
