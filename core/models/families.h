#pragma once

#include "base/files.h"
#include "models/model.h"
#include "models/model_spec.h"

// The table of model families. Nothing outside this folder knows a model's name or file type.
namespace posescope {

extern const ModelSpec default_model;

struct Network {
  std::string name;
  Graph graph;
  bool free_size = false;                         // the setting `size` can give its input another height and width
  std::map<std::string, std::string> metadata{};  // that an ONNX copy needs to be read as this is
  fs::path file{};                                // if it came from an ONNX file
};

/// A model or detector that has a name. A figure that is not known is 0 or "".
struct ListedModel {
  std::string name;
  int joints = 0, megabytes = 0;
  std::string accuracy;  // as its makers publish it
  bool here = false;
  std::string state;  // where it is, or how to get it
};

/// A `name` is what the user gave: a published name or a path. Only `recognises` and `load` must be set.
struct Family {
  std::string files;         // for messages, like "a .tflite network"
  std::string file_pattern;  // for a file dialog
  std::string credit;        // if a model of it comes with the program

  bool takes_settings = false;

  std::function<bool(const std::string& name)> recognises;
  std::function<std::shared_ptr<PoseModel>(const ModelSpec&, const Progress&)> load;

  /// If they are more than the graph of the loaded model.
  std::function<std::vector<Network>(const ModelSpec&, const Progress&)> networks;

  /// These give nothing for a name that is not one of the family's published ones.
  std::function<std::optional<fs::path>(const std::string& name, const Progress&)> fetch;
  std::function<std::optional<std::string>(const std::string& name)> title;

  /// The detector that a model is paired with, or "".
  std::function<std::string(const std::string& name)> detector;

  std::function<std::vector<ListedModel>()> list;
};

/// Puts a family before the others. Call it before any thread starts.
void add_family(Family family);

/// One of `Family`'s texts, from each family that has it.
std::string join_families(std::string Family::*text, std::string_view separator);

bool names_a_model(const ModelSpec& spec);

/// Whether a file's name is like those of models, and not of pictures or videos.
bool looks_like_a_model(const fs::path& path);

std::shared_ptr<PoseModel> load_model(const ModelSpec& spec, const Progress& progress = ignore_progress,
                                      const Parts& parts = {});

/// The bare networks, with all their outputs. The pose network comes first.
std::vector<Network> load_networks(const ModelSpec& spec, const Progress& progress = ignore_progress);

/// Downloads what is missing, and returns the model's folder.
fs::path fetch_model(const std::string& name, const Progress& progress);

/// The default comes first.
std::vector<ListedModel> listed_models();

/// The detector that runs when the user has chosen `detector`, which may be "".
ModelSpec detector_for(const ModelSpec& model, const ModelSpec& detector);

/// For help texts.
std::string example_hub_name();

std::string model_title(const ModelSpec& spec);

/// A name that means the same from any working folder.
std::string lasting_name(const ModelSpec& spec);

}  // namespace posescope
