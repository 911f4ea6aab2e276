// Another program shortens or rewrites a file that is in use.
#include "base/mapped_file.h"

#include <fstream>

#include "base/input_file.h"
#include "base/mapped_file.h"
#include "base/output_file.h"
#include "inference/engine.h"
#include "support.h"

namespace posescope::test {
namespace {

TEST(InputFile, IsRefusedPastItsLimitAndOutlastsAChange) {
  const Folder folder;
  write_file(folder / "a.bin", "old");
  const Bytes file = read_file(folder / "a.bin", 3);
  fs::resize_file(folder / "a.bin", int64_t{1} << 36);
  EXPECT_EQ(file.view, "old");
  EXPECT_FAILS(read_file(folder / "a.bin", 4 << 20), "a.bin: the file is larger than the limit of 4 MB");
  EXPECT_THAT(read_file_start(folder / "a.bin"), testing::StartsWith("old"));
}

TEST(MappedFile, ThatIsShortenedGivesAnErrorInPlaceOfASignal) {
  const Folder folder;
  write_file(folder / "a.bin", std::string(least_mapped_bytes, 'x'));
  const Bytes file = load_weights(folder / "a.bin");
  EXPECT_FALSE(has_changed(file.owner));
  fs::resize_file(folder / "a.bin", 10);
  EXPECT_EQ(file.view.back(), '\0');
  EXPECT_FAILS(require_unchanged(file.owner), "a.bin changed while it was in use");
}

TEST(MappedFile, ThatIsReplacedByAnotherStaysWhole) {
  const Folder folder;
  write_file(folder / "a.bin", "old");
  fs::resize_file(folder / "a.bin", least_mapped_bytes);
  const Bytes file = load_weights(folder / "a.bin");
  ASSERT_TRUE(is_mapped(file.owner));
  write_file(folder / "a.bin", "newer");
  EXPECT_EQ(file.view.substr(0, 3), "old");
  EXPECT_FALSE(has_changed(file.owner));
}

TEST(LaneStore, LargeWeightsThatChangeFailTheirLanesUntilTheyAreLoadedAgain) {
  for (const char* backend : {"reference", "cpu"}) {
    const Folder folder;
    fs::copy(network("heatmaps"), folder.path);
    const auto write_weights = [&] {
      std::ofstream(folder / "heatmaps.data") << contents(tests_folder() / "networks/heatmaps.data");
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
