#include <opencv2/imgcodecs.hpp>
#include <sys/socket.h>

#include "command.h"
#include "server.h"

namespace posescope::test {
namespace {

struct WithParts : Command {
  const std::string all = " --parts world,hands,face,mask ";
};

TEST_F(WithParts, AddToTheResultsAndChangeNothingElse) {
  make_near();
  const std::vector<Json> plain = poses("near.mkv -b cpu,ane-sim");
  std::vector<Json> whole = poses("near.mkv -b cpu,ane-sim" + all);
  ASSERT_EQ(whole.size(), plain.size());
  EXPECT_EQ(whole[0]["lanes"][1]["parts"], Json({"world", "hands", "face", "mask"}));
  EXPECT_FALSE(plain[0]["lanes"][1].contains("parts"));
  std::map<std::string, int> seen;
  for (size_t line = 1; line < whole.size(); ++line) {
    EXPECT_TRUE(whole[line]["ms"].contains("hands") && whole[line]["ms"].contains("face"));
    EXPECT_FALSE(plain[line]["ms"].contains("hands"));
    Json& person = whole[line]["people"].at(0);
    EXPECT_EQ(person["world"].size(), 33);
    for (const std::string part : {"world", "hands", "face", "mask"})
      seen[part + whole[line]["lane"].dump()] += person.erase(part);
    EXPECT_EQ(whole[line]["people"], plain[line]["people"]);
  }
  EXPECT_THAT(seen, testing::Each(testing::Pair(testing::_, testing::Gt(0))));
}

TEST_F(WithParts, SurviveConversion) {
  make_near();
  const std::string formats = " --format jsonl,csv,openpose,png";
  sh("posescope run near.mkv -o a.jsonl -o a.csv -o a -o a.png" + formats + all);
  sh("posescope run a.jsonl -o b.jsonl -o b.csv -o b -o b.png" + formats);
  sh("cmp a.jsonl b.jsonl && cmp a.csv b.csv && diff -r a b && cmp a.png b.png");
  EXPECT_THAT(contents(folder / "a.csv"),
              testing::StartsWith("frame,time,file,lane,model,backend,person,joint,x,y,score,z,world_x,"));
  const Json person = Json::parse(contents(folder / "a/near_000000000005_keypoints.json"))["people"][0];
  EXPECT_EQ(person["hand_left_keypoints_2d"].size(), 63);
  EXPECT_EQ(person["face_keypoints_2d"].size(), 210);
  sh("sed 's/\"world\":\\[/&[0,0,0],/' a.jsonl > long.jsonl");
  refuses("posescope run long.jsonl -o c.csv", "'world' has 34 points, not 33");
}

TEST_F(WithParts, GoOverOsc) {
  make_near();
  const auto [socket, port] = bind_loopback(SOCK_DGRAM);
  sh(fmt::format("posescope run near.mkv --frames 6 --realtime -o osc://127.0.0.1:{}", port) + all);
  std::map<std::string, size_t> numbers;
  for (std::string packet(9216, '\0'); recv(socket, packet.data(), packet.size(), MSG_DONTWAIT) > 0;)
    numbers[packet.c_str()] = std::strlen(packet.c_str() + packet.find(',')) - 1;
  close(socket);
  EXPECT_EQ(numbers["/posescope/world"], 2 + 3 * 33);
  EXPECT_EQ(numbers["/posescope/face"], 2 + 3 * 468);
  EXPECT_EQ(std::max(numbers["/posescope/left_hand"], numbers["/posescope/right_hand"]), 2 + 3 * 21);
  EXPECT_GT(numbers["/posescope/mask"], 40);
}

TEST_F(WithParts, ThatAModelLacksAreNamed) {
  make_near();
  const std::vector<Json> lines = poses("near.mkv --frames 1 -m " + checkpoint("simple").string() + all);
  EXPECT_THAT(last.err, HasSubstr("gives no world or mask"));
  EXPECT_EQ(lines[0]["lanes"][0]["parts"], Json({"hands", "face"}));
  refuses("posescope run demo --parts hand -o a.csv", "there is no part 'hand'");
  refuses("posescope run demo --mask dim -o a.png", "--mask needs --parts mask");
  refuses("posescope run demo --privacy faces --dump 'a%d.npy' --tensor input_1", "can't go with --privacy");
}

TEST_F(WithParts, AMaskDimsOrBlursOnlyTheBackground) {
  make_picture();
  const Json person = poses("plain.png --parts mask -o a.jsonl")[1]["people"][0];
  const Json &hip = person["keypoints"][23], &shoulder = person["keypoints"][11];
  const cv::Point trunk((hip[0].get<int>() + shoulder[0].get<int>()) / 2,
                        (hip[1].get<int>() + shoulder[1].get<int>()) / 2);
  const cv::Mat before = cv::imread(folder / "plain.png");
  for (const std::string look : {"dim", "blur"}) {
    sh("posescope run a.jsonl --confidence 1 -o b.png --mask " + look);
    const auto change = [&](cv::Rect area) {
      return cv::norm(before(area), cv::imread(folder / "b.png")(area), cv::NORM_L1) / area.area();
    };
    EXPECT_EQ(change({trunk, cv::Size(4, 4)}), 0) << look;
    EXPECT_GT(change({0, 500, 60, 60}), 15) << look;
  }
}

TEST_F(WithParts, HandsAloneComeAfterAFaceOfZerosInOpenPose) {
  make_near();
  sh("posescope run near.mkv --frames 1 --parts hands --format openpose -o a");
  const Json person = Json::parse(contents(folder / "a/near_000000000000_keypoints.json"))["people"][0];
  EXPECT_EQ(person["face_keypoints_2d"], std::vector<double>(210));
  EXPECT_EQ(person["hand_left_keypoints_2d"].size(), 63);
}

}  // namespace
}  // namespace posescope::test
