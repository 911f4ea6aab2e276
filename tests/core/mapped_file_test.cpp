// Another program shortens or rewrites a file that is in use.
#include <fstream>

#include "base/output_file.h"
#include "inference/engine.h"
#include "support.h"

namespace posescope::test {
namespace {

TEST(MappedFile, ThatIsShortenedGivesAnErrorInPlaceOfASignal) {
  const Folder folder;
  write_file(folder / "a.bin", std::string(1 << 20, 'x'));
  const Bytes file = map_file(folder / "a.bin");
  EXPECT_FALSE(has_changed(file.owner));
  fs::resize_file(folder / "a.bin", 10);
  EXPECT_EQ(file.view.back(), '\0');
  EXPECT_FAILS(require_unchanged(file.owner), "a.bin changed while it was in use");
}

TEST(MappedFile, ThatIsReplacedByAnotherStaysWhole) {
  const Folder folder;
  write_file(folder / "a.bin", "old");
  const Bytes file = map_file(folder / "a.bin");
  write_file(folder / "a.bin", "newer");
  EXPECT_EQ(file.view, "old");
  EXPECT_FALSE(has_changed(file.owner));
}

TEST(MappedFile, OfWeightsFailsItsLanesUntilItIsLoadedAgain) {
  for (const auto& [model, weights] :
       {std::pair{"simple", "simple/model.safetensors"}, {"heatmaps.onnx", "heatmaps.data"}}) {
    for (const char* backend : {"reference", "cpu"}) {
      const Folder folder;
      fs::copy(checkpoint("simple"), folder / "simple");
      for (const char* name : {"heatmaps.onnx", "heatmaps.data"})
        fs::copy(tests_folder() / "networks" / name, folder.path);
      const std::string whole = contents(folder / weights);
      Engine engine;
      const auto borrow = [&, spec = LaneSpec{ModelSpec(folder / model), backend}] {
        return engine.borrow(spec, false, ignore_progress);
      };
      std::shared_ptr<Lane> lane = borrow();
      lane->pose().run();
      fs::resize_file(folder / weights, 8);
      EXPECT_FAILS(lane->pose().run(), "changed while it was in use") << model << " on " << backend;
      lane.reset();
      std::ofstream(folder / weights) << whole;
      EXPECT_NO_THROW(borrow()->pose().run());
    }
  }
}

}  // namespace
}  // namespace posescope::test
