#include "inference/estimator.h"

#include <opencv2/imgproc.hpp>
#include <set>

#include "models/search/by_boxes.h"
#include "poses.h"
#include "support.h"

namespace posescope::test {
namespace {

using Bodies = std::vector<std::optional<Point>>;  // the front one first

/// As a top-down model, its crop locks on to the front one of the figures that it holds.
struct IdealModel final : PoseModel {
  IdealModel(const Bodies& bodies, bool whole_frame) : bodies(bodies) {
    skeleton = pose_at({}).skeleton;
    crop_convention = whole_frame ? "whole" : "square";
    one_stage = whole_frame;
  }

  Crop crop_around(const Box& box) const override { return {centre_of(box), {130, 130}}; }
  void fill_input(const cv::Mat&, const Crop&, const Tensor&) const override {}

  std::vector<Detection> decode(const Outputs&, const Crop& crop) const override {
    std::vector<Detection> people;
    for (const auto& body : bodies) {
      if (!body || !(one_stage || (people.empty() && cv::norm(*body - crop.centre) < 25))) continue;
      people.push_back(pose_at(*body));
      people.back().score = score;
    }
    if (people.empty() && !one_stage) people.emplace_back(pose_at(crop.centre)).score = 0;
    return people;
  }

  const Bodies& bodies;
  float score = 0.9F;
};

struct IdealDetector final : BodyDetector {
  explicit IdealDetector(const std::shared_ptr<IdealModel>& model) : BodyDetector(model), bodies(model->bodies) {}

  std::vector<const Graph*> networks() const override { return {}; }

  std::vector<Candidate> detect(const cv::Mat&, std::span<const Crop> tiles, const RunBatch&) const override {
    std::vector<Candidate> found;
    for (const Crop& tile : tiles) {
      for (const auto& body : bodies) {
        if (body && Box(0, 0, 1, 1).contains(tile.from_frame(*body))) found.push_back({0.9F, pose_at(*body).box});
      }
    }
    return found;
  }

  const Bodies& bodies;
};

void run_nothing(const Graph&, const Batch& batch) {
  for (size_t i = 0; i < batch.size; ++i) batch.read(i, {});
}

/// A scene of figures in red and in blue. The parameter is whether the model is a one-stage one.
class Estimators : public testing::TestWithParam<bool> {
 protected:
  std::vector<Track> next_frame(int index) {
    const Frame frame{cv::Mat::zeros(360, 640, CV_8UC3), index, index / 30.0};
    for (size_t i = bodies.size(); i-- > 0;) {
      const cv::Scalar colour = i == 0 ? cv::Scalar(0, 0, 220) : cv::Scalar(220, 0, 0);
      if (bodies[i]) cv::rectangle(frame.image, pose_at(*bodies[i]).box, colour, cv::FILLED);
    }
    std::vector<Track> found =
        GetParam() ? find_among(everybody_in(frame.image, *model, run_nothing), *model, frame.time, tracker)
                   : find_top_down(*model, &detector, frame, tracker, run_nothing);
    return tracker.update(std::move(found), frame.image, frame.time);
  }

  Bodies bodies;
  IdTracker tracker;
  std::shared_ptr<IdealModel> model = std::make_shared<IdealModel>(bodies, GetParam());
  IdealDetector detector{model};
};

float x_of(const Detection& person) { return person.keypoints[0].at.x; }

TEST_P(Estimators, KeepIdsThroughACrossing) {
  for (const float front_start : {100.0F, 540.0F}) {
    tracker = IdTracker();
    std::array<std::set<int>, 2> ids;
    for (int frame = 0; frame < 110; ++frame) {
      const float x = front_start + (front_start < 320 ? 4.0F : -4.0F) * static_cast<float>(frame);
      bodies = {Point(x, 180), Point(640 - x, 180)};
      for (const Detection& person : next_frame(frame)) ids[x_of(person) == x ? 0 : 1].insert(person.id.value());
    }
    EXPECT_THAT(ids, testing::Each(testing::SizeIs(1)));
    EXPECT_NE(ids[0], ids[1]);
  }
}

TEST_P(Estimators, BridgeASecondButNeverReuseAnId) {
  std::vector<int> ids;
  for (int frame = 0; frame < 200; ++frame) {
    const bool hidden = (frame >= 20 && frame < 50) || (frame >= 80 && frame < 170);
    bodies = {hidden ? std::nullopt : std::optional(Point(cv::Point(100 + 2 * frame, 180)))};
    const std::vector<Track> people = next_frame(frame);
    if (hidden) EXPECT_TRUE(people.empty());
    if (!people.empty() && (ids.empty() || ids.back() != people[0].id || frame == 79))
      ids.push_back(people[0].id.value());
  }
  EXPECT_THAT(ids, testing::ElementsAre(1, 1, 2));
}

TEST_P(Estimators, StopAtTheLimitWhenSeveralAppearAtOnce) {
  tracker = IdTracker({.max_people = 1});
  bodies = {Point(100, 180), Point(400, 180)};
  for (int frame = 0; frame < 40; ++frame) EXPECT_EQ(next_frame(frame).size(), 1);
}

TEST_P(Estimators, StopAtTheLimitAndKeepWhomTheyHave) {
  tracker = IdTracker({.max_people = 1});
  for (int frame = 0; frame < 40; ++frame) {
    bodies = {frame < 5 ? std::nullopt : std::optional(Point(100, 180)), Point(400, 180)};
    EXPECT_THAT(next_frame(frame), testing::ElementsAre(testing::ResultOf(x_of, 400)));
  }
}

TEST_P(Estimators, FollowOnlyWhoWasInABoxAndFindThemAgain) {
  tracker = IdTracker({.boxes = {{380, 120, 40, 120}}});
  for (int frame = 0; frame < 20; ++frame) {
    bodies = {Point(100, 180), frame == 10 ? std::nullopt : std::optional(Point(400, 180))};
    const std::vector<Track> people = next_frame(frame);
    ASSERT_EQ(people.size(), frame == 10 ? 0 : 1);
    for (const Detection& person : people) EXPECT_EQ(std::pair(person.id.value(), x_of(person)), std::pair(1, 400.0F));
  }
}

TEST_P(Estimators, NeedMoreToStartATrackThanToKeepIt) {
  bodies = {Point(100, 180)};
  std::vector<size_t> counts;
  for (const float score : {0.4F, 0.6F, 0.3F, 0.1F, 0.4F}) {
    model->score = score;
    counts.push_back(next_frame(10 * static_cast<int>(counts.size())).size());
  }
  EXPECT_THAT(counts, testing::ElementsAre(0, 1, 1, 0, 0));
}

TEST(TopDown, TakesAnotherModelsCropsOnlyIfTheirConventionIsTheSame) {
  const Bodies bodies{Point(100, 180)};
  const auto model = std::make_shared<IdealModel>(bodies, false);
  Detection theirs = pose_at({100, 180});
  ASSERT_EQ(theirs.skeleton, model->skeleton);
  theirs.crop.size = theirs.next_crop.size = {90, 120};
  for (const auto& [convention, size] : {std::pair("square", cv::Size2f(90, 120)), {"tall", {130, 130}}}) {
    theirs.crop_convention = convention;
    EXPECT_EQ(model->crop_for(theirs).size, size);
  }
}

/// Its boxes are of whole bodies, and it may be blind.
struct BlindableDetector final : BodyDetector {
  BlindableDetector(const std::shared_ptr<IdealModel>& model) : BodyDetector(model), ideal(model) {}

  std::vector<const Graph*> networks() const override { return {}; }

  std::vector<Candidate> detect(const cv::Mat& image, std::span<const Crop> tiles, const RunBatch& run) const override {
    return blind ? std::vector<Candidate>() : ideal.detect(image, tiles, run);
  }

  std::optional<Detection> confirm(const cv::Mat& image, const Candidate& candidate,
                                   const std::vector<Detection>& known, const RunBatch& run) const override {
    if (candidate.crop || !known.empty()) return std::nullopt;
    return model_->infer_one(image, model_->crop_around(candidate.box), run);
  }

  IdealDetector ideal;
  bool blind = false;
};

TEST(TopDown, KeepsAPoorlySeenTrackOnlyWhileTheDetectorBoxesIt) {
  const Bodies bodies{Point(100, 180)};
  const auto model = std::make_shared<IdealModel>(bodies, false);
  const auto detector = std::make_shared<BlindableDetector>(model);
  model->score = 0.3F;
  IdTracker tracker;
  for (int index = 0; index < 130; ++index) {
    detector->blind = index >= 90;
    const Frame frame{cv::Mat::zeros(360, 640, CV_8UC3), index, index / 30.0};
    const std::vector<Track> people =
        tracker.update(find_top_down(*model, detector.get(), frame, tracker, run_nothing), frame.image, frame.time);
    if (index < 110) ASSERT_THAT(people, testing::ElementsAre(testing::Field(&Detection::id, 1))) << index;
    if (index > 120) ASSERT_TRUE(people.empty()) << index;
  }
}

TEST(TopDown, LooksAtOnlyTheBestOfThousandsOfFalseAlarms) {
  struct Noisy final : BodyDetector {
    using BodyDetector::BodyDetector;
    std::vector<const Graph*> networks() const override { return {}; }
    std::vector<Candidate> detect(const cv::Mat&, std::span<const Crop>, const RunBatch&) const override {
      std::vector<Candidate> found(5000, {0.4F, pose_at({400, 180}).box});
      found.push_back({0.9F, pose_at({100, 180}).box});
      return found;
    }
  };
  const Bodies bodies{Point(100, 180)};
  const auto model = std::make_shared<IdealModel>(bodies, false);
  size_t looks = 0;
  const auto counted = [&](const Graph& graph, const Batch& batch) {
    looks += batch.size;
    run_nothing(graph, batch);
  };
  IdTracker tracker;
  const Frame frame{cv::Mat::zeros(360, 640, CV_8UC3), 0, 0};
  const Noisy detector(model);
  EXPECT_EQ(find_top_down(*model, &detector, frame, tracker, counted).size(), 1);
  EXPECT_EQ(looks, 200);
}

INSTANTIATE_TEST_SUITE_P(Both, Estimators, testing::Bool(),
                         [](const auto& info) { return info.param ? "one_stage" : "top_down"; });

}  // namespace
}  // namespace posescope::test
