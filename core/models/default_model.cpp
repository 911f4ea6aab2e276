#include "models/default_model.h"

#include <fstream>

#include "base/error.h"
#include "base/output_file.h"
#include "models/detector.h"
#include "models/families.h"
#include "models/proof.h"

namespace posescope {
namespace {

/// This file holds one line, which is the name as `--model` takes it.
fs::path default_model_file() {
  return path_variable("XDG_CONFIG_HOME", fs::path(environment("HOME")) / ".config") / "posescope" / "default-model";
}

void require_proof(const ModelSpec& spec, const Progress& progress) {
  const std::shared_ptr<PoseModel> model = load_model(spec, progress);
  model->require_joints();
  // A checkpoint that states everything is not tried on loading.
  if (model->proof.outcome == Proof::Outcome::untried)
    proven_model([&](const std::vector<InputSetting>&) { return model; }, {}, progress);
  if (model->proof.outcome != Proof::Outcome::passed) fail("{}: {}", spec.text, model->proof.finding);
  if (model->one_stage) return;
  const ModelSpec paired = detector_for(spec, {});
  if (const Proof proof = load_detector(paired, model, progress)->proof; proof.failed())
    fail("its detector {}: {}", paired.text, proof.finding);
}

}  // namespace

ModelSpec default_model() {
  std::string name;
  std::ifstream file(default_model_file());
  std::getline(file, name);
  // An editor may have added a byte order mark, a carriage return or blanks.
  if (name.starts_with("\xEF\xBB\xBF")) name.erase(0, 3);
  name.erase(name.find_last_not_of(" \t\r") + 1);
  return name.empty() ? built_in_model : ModelSpec(name);
}

void use_model(const ModelSpec& spec, const Progress& progress) {
  with_hint("The default is still " + default_model().text, [&] {
    if (spec != built_in_model) require_proof(spec, progress);
    progress("Storing the choice", -1);
    const fs::path file = default_model_file();
    with_context(file.string(), [&] { fs::create_directories(file.parent_path()); });
    write_file(file, lasting_name(spec) + "\n");
  });
}

}  // namespace posescope
