#include "base/json.h"
#include "poses.h"
#include "results/formats/formats.h"
#include "support.h"

namespace posescope::test {
namespace {

using testing::ElementsAre;

TEST(OpenPose, KeepsEachPersonInOnePlace) {
  const Folder folder;
  const auto writer = openpose_format().open(folder / "out", {{.name = "a.mp4"}, {{.skeleton = pose_at({}).skeleton}}});
  int64_t frame = 0;
  const auto list = [&](double time, const std::vector<int>& ids) {
    Result result{{.index = frame, .time = time}};
    for (const int id : ids) result.people.emplace_back(pose_at({100, 100})).id = id;
    writer->write(result);
    const Json file = Json::parse(contents(folder / fmt::format("out.a_partial/a_{:012}_keypoints.json", frame++)));
    std::vector<int> places;
    for (const Json& entry : file["people"]) {
      places.push_back(entry["person_id"][0]);
      EXPECT_EQ(entry["pose_keypoints_2d"] == Json(std::vector(75, 0)), places.back() == -1);
    }
    return places;
  };
  EXPECT_THAT(list(0, {1, 2}), ElementsAre(1, 2));
  EXPECT_THAT(list(1, {2, 3}), ElementsAre(-1, 2, 3));
  EXPECT_THAT(list(2, {1, 3}), ElementsAre(1, -1, 3));
  EXPECT_THAT(list(60, {3, 4}), ElementsAre(4, -1, 3));
}

}  // namespace
}  // namespace posescope::test
