#include "inference/device_trial.h"

#include "base/error.h"
#include "models/known_picture.h"
#include "models/proof.h"

namespace posescope {
namespace {

float fit_on_known_picture(Lane& lane, const KnownPicture& known) {
  IdTracker tracker({.boxes = lane.can_search ? std::vector<Box>() : std::vector{known.person.box}});
  DeviceQueue unshared;
  DeviceLock device_lock(unshared, steady_seconds, Priority::background);
  const Result result = lane.find({.image = known.views[0], .still = true}, tracker, device_lock);
  float best = 0;
  for (const Detection& person : result.people) best = std::max(best, unnamed_fit(person, known.person));
  return best;
}

}  // namespace

std::string trial_on_device(Lane& lane, const CompileOptions& options) {
  if (!lane.model->skeleton->is_human_body) return "";
  options.progress("Trying it on a known picture", -1);
  const KnownPicture known = read_known_picture();
  float on_device = 0;
  try {
    on_device = fit_on_known_picture(lane, known);
  } catch (const Error& error) {
    return fmt::format("it fails on a known picture, so its results can't be trusted: {}", error.what());
  }
  if (on_device >= least_fit) return "";

  // A model that is weak on any processor has its own proof to answer to.
  Lane witness(lane.spec, lane.model, lane.detector, find_backend("cpu"), options);
  if (fit_on_known_picture(witness, known) < std::max(least_fit, 2 * on_device)) return "";
  return fmt::format(
      "on {} it misses the person in a known picture, whom it finds on cpu, so its results can't be trusted",
      lane.backend.name);
}

}  // namespace posescope
