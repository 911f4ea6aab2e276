#include <set>
#include <sys/socket.h>

#include "command.h"
#include "server.h"

namespace posescope::test {
namespace {

using testing::AllOf;
using OutputFormats = Command;

TEST_F(OutputFormats, NamesStayTextInTables) {
  make_picture();
  sh("mv plain.png '@x.png'; posescope run @x.png --box 1,1,400,600 -m " + checkpoint("plus").string() +
     " -o a.csv -o d.csv --format csv,deeplabcut");
  EXPECT_THAT(contents(folder / "a.csv"), testing::AllOf(HasSubstr(",'@x.png,"), HasSubstr(R"(,"'=tail,_""tip""",)")));
  EXPECT_THAT(contents(folder / "d.csv"), HasSubstr(R"(,"'=tail,_""tip""",)"));
}

TEST_F(OutputFormats, AnUnseenJointLeavesAnEmptyAngle) {
  make_picture();
  const auto cells = split(
      split(sh("ff -i plain.png -vf crop=480:300:0:0 top.png; posescope run top.png -o - --format angles"), '\n').at(1),
      ',');
  ASSERT_EQ(cells.size(), 19);
  EXPECT_EQ(cells[18], "picture");
  EXPECT_GT(parse_number(cells[7]).value_or(0), 90) << "the left elbow";
  EXPECT_EQ(cells[13], "") << "the left knee";
}

TEST_F(OutputFormats, OpenPoseFilesHaveBody25sOrder) {
  make_picture();
  const Json joints = poses("plain.png").at(1)["people"].at(0)["keypoints"];
  const Json body = Json::parse(
      sh("posescope run plain.png -o op --format openpose && cat op/plain_keypoints.json"))["people"][0]
                                                                                           ["pose_keypoints_2d"];
  ASSERT_EQ(body.size(), 75);
  EXPECT_EQ(body[3 * 4], joints[16][0]) << "the right wrist";
  EXPECT_NEAR(body[3 * 1], (joints[11][0].get<double>() + joints[12][0].get<double>()) / 2, 2e-3) << "the neck";
}

TEST_F(OutputFormats, AWholeBodyModelFillsOpenPosesHandsAndFace) {
  make_picture();
  const Json joints = poses("plain.png --box 99,99,200,400 -o op --format jsonl,openpose -m " + network("simcc133"))
                          .at(1)["people"]
                          .at(0)["keypoints"];
  const Json person = read_json(folder / "op/plain_keypoints.json")["people"].at(0);
  // The places are those of COCO-WholeBody. OpenPose's face has two more points, the pupils.
  for (const auto& [key, first, known, size] : {std::tuple("face_keypoints_2d", 23, 68, 70),
                                                {"hand_left_keypoints_2d", 91, 21, 21},
                                                {"hand_right_keypoints_2d", 112, 21, 21}}) {
    ASSERT_EQ(person[key].size(), 3 * size) << key;
    for (int i = 0; i < 3 * known; ++i)
      EXPECT_NEAR(person[key][i], joints[first + i / 3][i % 3], 1e-3) << key << " " << i;
  }
}

TEST_F(OutputFormats, StreamsOverOsc) {
  const auto [socket, port] = bind_loopback(SOCK_DGRAM);
  sh(fmt::format("posescope run demo --frames 1 -o osc://127.0.0.1:{}", port));
  for (const std::string& start : {std::string("/posescope/frame\0\0\0\0,iiiiif", 27),
                                   std::string("/posescope/person\0\0\0,iif", 24) + std::string(99, 'f') + '\0'}) {
    std::string packet(2048, '\0');
    ASSERT_GT(recv(socket, packet.data(), packet.size(), MSG_DONTWAIT), 0);
    EXPECT_EQ(packet.substr(0, start.size()), start);
  }
  close(socket);
}

TEST_F(OutputFormats, PicturesShareTheirDeepLabCutColumns) {
  make_picture();
  const auto rows = split(
      sh("mkdir d; for n in 1 2 3; do cp plain.png d/$n.png; done; posescope run d -o - --format deeplabcut"), '\n');
  EXPECT_EQ(split(rows.at(0), ',').size(), 1 + 3 * 33);
  EXPECT_EQ(rows.at(6).substr(1), rows.at(4).substr(1));
}

TEST_F(OutputFormats, NoTwoPicturesShareACocoId) {
  make_picture();
  sh("mkdir d; for f in 1.png 1.webp 4.png a.png b.png COCO_val_3.png; do cp plain.png d/$f; done");
  std::map<std::string, int> ids;
  std::set<int> distinct;
  for (const Json& entry : Json::parse(sh("posescope run d -o - --format coco")))
    distinct.insert(ids[entry["file_name"]] = entry["image_id"]);
  EXPECT_EQ(distinct.size(), 6);
  EXPECT_THAT(ids, testing::IsSupersetOf(
                       {testing::Pair("1.png", 1), testing::Pair("4.png", 4), testing::Pair("COCO_val_3.png", 3)}));
}

}  // namespace
}  // namespace posescope::test
