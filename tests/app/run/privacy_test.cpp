#include <opencv2/imgcodecs.hpp>

#include "base/output_file.h"
#include "command.h"

namespace posescope::test {
namespace {

using PrivacyFlag = Command;

TEST_F(PrivacyFlag, PrivacyAlsoCoversThoseWhoAreLeftOut) {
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

TEST_F(PrivacyFlag, PrivacyKeepsTheBodySharpAndDrawsNoMesh) {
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

TEST_F(PrivacyFlag, AnExportOfOnePersonHoldsNobodyElsesName) {
  std::vector<Json> lines = poses("demo --start 3.3 --frames 1");
  ASSERT_EQ(lines.at(1)["people"].size(), 2);
  lines[0]["names"] = {{"1", "Ana"}, {"2", "Ben"}};
  write_file(folder / "both.jsonl", lines[0].dump() + "\n" + lines[1].dump() + "\n");
  EXPECT_EQ(poses("both.jsonl --person 2")[0]["names"], Json({{"2", "Ben"}}));
}

}  // namespace
}  // namespace posescope::test
