// --parts, --privacy and --realtime. tests/oracles/test_parts.py checks the points against MediaPipe's.
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>
#include <sys/socket.h>

#include "base/output_file.h"
#include "command.h"
#include "server.h"

namespace posescope::test {
namespace {

struct WithParts : Command {
  /// near.mkv, in which the man of the demo clip faces the camera.
  void make_near() {
    sh("ff -i \"$DEMO\" -vf 'select=between(n\\,61\\,68),setpts=N/30/TB,crop=400:500:450:0' -c:v ffv1 near.mkv");
  }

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

TEST_F(Command, PrivacyAlsoCoversThoseWhoAreLeftOut) {
  sh("ff -i \"$DEMO\" -vf 'select=between(n\\,98\\,101),setpts=N/30/TB,crop=1000:994:400:0' -c:v ffv1 two.mkv");
  const Json people = poses("two.mkv -o a.jsonl -o plain.png --confidence 1")[4]["people"];
  ASSERT_EQ(people.size(), 2);
  sh("head -1 a.jsonl > nobody.jsonl; "
     R"(echo '{"frame":3,"time":0.1,"lane":0,"people":[]}' >> nobody.jsonl; )"
     "posescope run nobody.jsonl --privacy faces -o blurred.png");
  // How far a face is from the picture that is blurred all over.
  const auto detail = [&](const std::string& file, const Json& person) {
    const Json& nose = person["keypoints"][0];
    const cv::Rect face(nose[0].get<int>() - 10, nose[1].get<int>() - 10, 20, 20);
    cv::Mat difference;
    cv::absdiff(cv::imread(folder / file)(face), cv::imread(folder / "blurred.png")(face), difference);
    std::vector<uchar> sizes = difference.reshape(1, 1);
    std::ranges::sort(sizes);
    return sizes[sizes.size() / 2];  // which the drawn joints don't reach
  };
  const std::string options = " --person 1 --privacy faces --confidence 1 -o ";
  sh("posescope run two.mkv" + options + "direct.png -o curves.mkv --format png,curves");
  sh("posescope run a.jsonl" + options + "converted.png; ff -i curves.mkv -update 1 curves.png");
  sh("posescope run two.mkv -b cpu,cpu -o - | grep -v '\"lane\":0' > skipped.jsonl");
  sh("posescope run skipped.jsonl --privacy faces -o skipped.png");
  sh("posescope run two.mkv --max-people 1 --privacy faces --confidence 1 -o main.png");
  sh("posescope run two.mkv --box 400,500,300,480 --privacy faces --confidence 1 -o boxed.png");
  sh("posescope run a.jsonl --person 1 -o one.jsonl; posescope run one.jsonl --privacy faces --confidence 1 -o "
     "one.png");
  for (const Json& person : people) {
    for (const char* file :
         {"direct.png", "converted.png", "curves.png", "skipped.png", "main.png", "boxed.png", "one.png"})
      EXPECT_LT(detail(file, person), detail("plain.png", person) / 4) << file << " " << person["id"];
  }
  sh("posescope run two.mkv --privacy plain --confidence 1 -o none.png");
  cv::Mat plain;
  const cv::Mat shown = cv::imread(folder / "none.png");
  cv::inRange(shown, shown.at<cv::Vec3b>(0, 0), shown.at<cv::Vec3b>(0, 0), plain);
  EXPECT_GT(cv::countNonZero(plain), 0.99 * plain.total());
}

TEST_F(WithParts, PrivacyKeepsTheBodySharpAndDrawsNoMesh) {
  make_near();
  sh("posescope run near.mkv --parts face -o mesh.jsonl; posescope run near.mkv -o bare.jsonl -o open.png "
     "--confidence 1; for f in mesh bare; do posescope run $f.jsonl --privacy faces --confidence 1 -o $f.png; done");
  const Json person = lines_of(contents(folder / "mesh.jsonl")).back()["people"][0];
  ASSERT_TRUE(person.contains("face"));
  sh("cmp mesh.png bare.png");
  const Json &left = person["keypoints"][23], &right = person["keypoints"][24];
  const cv::Rect hips((left[0].get<int>() + right[0].get<int>()) / 2, left[1].get<int>() - 20, 4, 4);
  EXPECT_EQ(cv::norm(cv::imread(folder / "bare.png")(hips), cv::imread(folder / "open.png")(hips)), 0);
}

TEST_F(Command, NoPictureShowsAModelsFolder) {
  make_picture();
  for (const std::string place : {"home", "secret"}) {
    sh(fmt::format("mkdir {0}; cp -r {1} {0}/net; posescope run plain.png -m blazepose,{0}/net/ -o {0}.png", place,
                   checkpoint("simple").string()));
  }
  sh("cmp home.png secret.png");
}

TEST_F(Command, AnExportOfOnePersonHoldsNobodyElsesName) {
  std::vector<Json> lines = poses("demo --start 3.3 --frames 1");
  ASSERT_EQ(lines.at(1)["people"].size(), 2);
  lines[0]["names"] = {{"1", "Ana"}, {"2", "Ben"}};
  write_file(folder / "both.jsonl", lines[0].dump() + "\n" + lines[1].dump() + "\n");
  EXPECT_EQ(poses("both.jsonl --person 2")[0]["names"], Json({{"2", "Ben"}}));
}

TEST_F(Command, RealTimeHoldsEachFrameBack) {
  sh("ff -f lavfi -i testsrc=s=64x48:r=2 -frames:v 4 a.mkv; posescope run a.mkv -o a.jsonl");
  const double start = steady_seconds();
  EXPECT_EQ(poses("a.jsonl --realtime").size(), 5);
  EXPECT_GE(steady_seconds() - start, 1.5) << "a least time, which no slow machine can miss";
}

TEST_F(Command, TextGrowsWithAWindowOf4K) {
  make_picture();
  for (const char* size : {"1920x1080", "3840x2160"})
    sh(fmt::format("posescope plain.png -b cpu --size {0} --screenshot {0}.png", size));
  cv::Mat small = cv::imread(folder / "1920x1080.png"), large = cv::imread(folder / "3840x2160.png");
  ASSERT_EQ(large.size(), cv::Size(3840, 2160));
  cv::resize(large, large, small.size(), 0, 0, cv::INTER_AREA);
  const cv::Rect menus(0, 0, 900, 56);
  EXPECT_LT(cv::norm(small(menus), large(menus), cv::NORM_L1) / (3 * menus.area()), 5);
}

}  // namespace
}  // namespace posescope::test
