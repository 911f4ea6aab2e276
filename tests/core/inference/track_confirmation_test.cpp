#include "inference/estimator.h"
#include "models/search/by_heads.h"
#include "poses.h"
#include "support.h"

namespace posescope::test {
namespace {

/// Like a landmark network, it reports somebody wherever it is told to look.
struct CredulousModel final : PoseModel {
  CredulousModel() {
    skeleton = pose_at({}).skeleton;
    crop_convention = "square";
    blends_neighbours = true;
  }

  Crop crop_around(const Box& box) const override { return {centre_of(box), {200, 200}}; }
  void fill_input(const cv::Mat&, const Crop&, const Tensor&) const override {}
  std::vector<Detection> decode(const Outputs&, const Crop& crop) const override {
    Detection person = pose_at(crop.centre + drift);
    person.score = score;
    person.next_crop = {crop.centre + drift, crop.size};
    return {person};
  }

  Point drift;
  float score = 0.9F;
};

/// It sees the faces of the figures in `facing`, and confirms them at their true places.
struct ScriptedDetector final : HeadDetector {
  explicit ScriptedDetector(const std::shared_ptr<CredulousModel>& model) : HeadDetector(model), credulous(model) {}

  std::vector<const Graph*> networks() const override { return {}; }
  std::vector<Candidate> detect(const cv::Mat&, std::span<const Crop>, const RunBatch&) const override {
    std::vector<Candidate> faces;
    for (const Point place : facing) {
      const Circle head = head_of(pose_at(place));
      const Box face = expanded({head.centre, cv::Size2f()}, head.radius);
      faces.push_back({.score = 0.9F, .box = face, .crop = Crop{place, {200, 200}}, .sure = true, .is_face = true});
    }
    return faces;
  }
  std::vector<Candidate> faces_around(const cv::Mat& image, const Detection&, const RunBatch& run) const override {
    return detect(image, {}, run);
  }
  bool sees_head(const cv::Mat&, const Detection&, const RunBatch&) const override { return false; }
  std::optional<Detection> confirm(const cv::Mat& image, const Candidate& candidate,
                                   const std::vector<Detection>& known, const RunBatch& run) const override {
    Candidate exact = candidate;
    exact.crop->centre -= credulous->drift;
    return Detector::confirm(image, exact, known, run);
  }

  std::shared_ptr<CredulousModel> credulous;
  std::vector<Point> facing;
};

struct SecondSign : testing::Test {
  static void run(const Graph&, const Batch& batch) {
    for (size_t i = 0; i < batch.size; ++i) batch.read(i, {});
  }

  /// The people after this long, at 30 frames a second.
  std::vector<Track> after(double seconds) {
    for (const double end = frame.time + seconds; frame.time < end; frame.time += 1.0 / 30)
      tracker.update(find_top_down(*model, detector.get(), frame, tracker, run), frame.image, frame.time);
    return tracker.people();
  }

  Frame frame{cv::Mat(360, 640, CV_8UC3, cv::Scalar(0, 0, 220))};
  IdTracker tracker;
  std::shared_ptr<CredulousModel> model = std::make_shared<CredulousModel>();
  std::shared_ptr<ScriptedDetector> detector = std::make_shared<ScriptedDetector>(model);
};

TEST_F(SecondSign, SomeoneWhoTurnsAwayIsFollowedOn) {
  detector->facing = {{200, 180}};
  after(0.5);
  detector->facing = {};
  EXPECT_THAT(after(5), testing::ElementsAre(testing::Field(&Detection::id, 1)));
}

TEST_F(SecondSign, AFaintTrackWithNoFaceEndsWithinHalfASecond) {
  detector->facing = {{200, 180}};
  ASSERT_EQ(after(0.5).size(), 1);
  detector->facing = {};
  model->score = 0.4F;
  EXPECT_THAT(after(0.5), testing::IsEmpty());
  EXPECT_THAT(after(2), testing::IsEmpty());
}

TEST_F(SecondSign, AClearTrackEndsOnceItsColoursHaveSlowlyBecomeOthers) {
  detector->facing = {{200, 180}};
  ASSERT_EQ(after(0.5).size(), 1);
  detector->facing = {};
  for (int blue = 0; blue <= 220; blue += 5) {
    frame.image = cv::Mat(frame.image.size(), CV_8UC3, cv::Scalar(blue, 0, 220 - blue));
    after(0.5);
  }
  EXPECT_THAT(tracker.people(), testing::IsEmpty());
}

TEST_F(SecondSign, ATrackThatDriftsIsSetRightAndKeepsItsId) {
  detector->facing = {{200, 180}};
  after(0.1);
  model->drift = {0.5F, 0};
  for (int round = 0; round < 20; ++round) {
    const std::vector<Track> people = after(0.5);
    ASSERT_THAT(people, testing::ElementsAre(testing::Field(&Detection::id, 1)));
    EXPECT_LT(std::abs(people[0].keypoints[0].at.x - 200), 2 * head_of(people[0]).radius);
  }
}

TEST_F(SecondSign, OnlyNearNeighboursArePaintedOut) {
  detector->facing = {{200, 180}, {270, 180}, {550, 180}};
  const std::vector<Track> people = after(0.2);
  ASSERT_EQ(people.size(), 3);
  for (const Track& person : people) EXPECT_EQ(person.crop.painted.size(), person.crop.centre.x < 500 ? 1 : 0);
}

}  // namespace
}  // namespace posescope::test
