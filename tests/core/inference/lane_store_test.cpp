#include <fstream>

#include "base/mapped_file.h"
#include "inference/engine.h"
#include "support.h"

namespace posescope::test {
namespace {

TEST(LaneStore, LargeWeightsThatChangeFailTheirLanesUntilTheyAreLoadedAgain) {
  for (const char* backend : {"reference", "cpu"}) {
    const Folder folder;
    fs::copy(network("heatmaps"), folder.path);
    const auto write_weights = [&] {
      std::ofstream(folder / "heatmaps.data") << contents(tests_folder() / "data/networks/heatmaps.data");
      fs::resize_file(folder / "heatmaps.data", least_mapped_bytes);
    };
    write_weights();
    Engine engine;
    const LaneSpec spec{ModelSpec(folder / "heatmaps.onnx"), backend};
    std::shared_ptr<Lane> lane = engine.borrow(spec, false, ignore_progress);
    lane->pose().run();
    fs::resize_file(folder / "heatmaps.data", 8);
    EXPECT_FAILS(lane->pose().run(), "changed while it was in use") << backend;
    lane.reset();
    write_weights();
    EXPECT_NO_THROW(engine.borrow(spec, false, ignore_progress)->pose().run());
  }
}

TEST(LaneStore, ASmallModelOutlastsAChangeOfItsFileAndIsThenLoadedAnew) {
  const Folder folder;
  fs::copy(checkpoint("simple"), folder / "simple");
  fs::copy(network("simcc17"), folder / "a.onnx");
  for (const auto& [model, file] : {std::pair{"simple", "simple/model.safetensors"}, {"a.onnx", "a.onnx"}}) {
    Engine engine;
    const LaneSpec spec{ModelSpec(folder / model), "reference"};
    std::shared_ptr<Lane> lane = engine.borrow(spec, false, ignore_progress);
    fs::resize_file(folder / file, 8);
    fs::last_write_time(folder / file, fs::last_write_time(folder / file) + std::chrono::seconds(2));
    EXPECT_NO_THROW(lane->pose().run());
    lane.reset();
    EXPECT_FAILS(engine.borrow(spec, false, ignore_progress), model);
  }
}

}  // namespace
}  // namespace posescope::test
