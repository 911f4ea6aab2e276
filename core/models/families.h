#pragma once

#include "base/files.h"
#include "importer/network_file.h"
#include "models/model.h"
#include "models/model_spec.h"

// This is the table of model families. Nothing outside this folder knows a model's name or file type.
namespace posescope {

extern const ModelSpec built_in_model;

struct BareNetwork {
  std::string name;
  Graph graph;
  Declared input{};  // This is the input as its file declares it, where a free axis can take the setting `size`.
  std::map<std::string, std::string> metadata{};  // An ONNX copy needs this metadata to be read as the original is.
  fs::path file{};                                // This is set if the network came from one file.

  bool has_free_size() const {
    return input.shape.size() == 4 && count({input.shape.begin() + 1, input.shape.end()}) == 0;
  }
};

/// Holds what can be said of a file without running it.
struct FileDescription {
  std::shared_ptr<const NetworkFile> file;
  std::string kind;  // The file looks like a network of this kind.
};

/// Describes a model or detector that has a name. Whatever is not known is 0 or "".
struct ListedModel {
  std::string name;
  std::string family;  // Lists group the models under this title.
  int joints = 0, megabytes = 0;
  std::string accuracy;  // The accuracy names the data on which it was measured.
  bool here = false;
  std::string state;  // This says where the model is, or how to get it.
};

/// A family knows one kind of model. A `name` is a published name or a path, without settings. Only `recognises` and
/// `load` must be set.
struct Family {
  std::string files;         // Messages name the family's files so, as in "a .tflite network".
  std::string file_pattern;  // A file dialog filters by this pattern.
  std::string credit;        // This is set if a model of the family comes with the program.

  bool takes_settings = false;

  std::function<bool(const std::string& name)> recognises;
  std::function<std::shared_ptr<PoseModel>(const ModelSpec&, const Progress&)> load;

  /// This is set if a model has more networks than the graph of the loaded one.
  std::function<std::vector<BareNetwork>(const ModelSpec&, const Progress&)> networks;

  /// This is set if a model is one file of a format that lists its operators.
  std::function<FileDescription(const ModelSpec&, const Progress&)> describe;
  /// These give nothing for a name that is not one of the family's published ones.
  std::function<std::optional<fs::path>(const std::string& name, const Progress&)> fetch;
  std::function<std::optional<std::string>(const std::string& name)> title;

  /// Returns the detector that a model is paired with, or "".
  std::function<std::string(const std::string& name)> detector;

  std::function<std::vector<ListedModel>()> list;
};

/// Puts a family before the others. Call it before any thread starts.
void add_family(Family family);

/// Joins one of `Family`'s texts, from each family that has it.
std::string join_families(std::string Family::*text, std::string_view separator);

bool names_a_model(const ModelSpec& spec);

/// Tells whether a file's name is like those of models, and not of pictures or videos.
bool looks_like_a_model(const fs::path& path);

std::shared_ptr<PoseModel> load_model(const ModelSpec& spec, const Progress& progress = ignore_progress,
                                      const Parts& parts = {});

/// Returns the bare networks, with all their outputs. The pose network comes first.
std::vector<BareNetwork> load_networks(const ModelSpec& spec, const Progress& progress = ignore_progress);

/// Loads a model's first network again for an input of this shape, if its picture's size is free and is another now.
std::optional<BareNetwork> resized_for(const Shape& shape, const ModelSpec& spec, const BareNetwork& network,
                                       const Progress& progress);

/// Returns nothing for a model that is no such file.
std::optional<FileDescription> describe_file(const ModelSpec& spec, const Progress& progress);
/// Downloads what is missing, and returns the model's folder.
fs::path fetch_model(const std::string& name, const Progress& progress);

/// Lists the models that have names, with the default first.
std::vector<ListedModel> listed_models();

/// Returns the detector that runs when the user has chosen `detector`, which may be empty.
ModelSpec detector_for(const ModelSpec& model, const ModelSpec& detector);

/// Returns a name on the hub, for help texts.
std::string example_hub_name();

std::string model_title(const ModelSpec& spec);

/// Returns a name that means the same from any working folder.
std::string lasting_name(const ModelSpec& spec);

}  // namespace posescope
