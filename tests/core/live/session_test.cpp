#include "live/session.h"

#include <opencv2/imgcodecs.hpp>

#include "evaluation/validation.h"
#include "hooked.h"
#include "live/jobs.h"
#include "live/recorder.h"
#include "live/saving.h"
#include "support.h"

namespace posescope::test {
namespace {

class SessionTest : public testing::Test {
 protected:
  explicit SessionTest(const PoseOptions& pose = {})
      : session({.pose = pose,
                 .engine = {.find_backend = [this](std::string_view name) -> const Backend& { return find(name); }}},
                [] {}) {}

  /// Counts compilations. The run of "stuck" goes on, step after step, until it is released; "stuck 1" and so on each
  /// have a device of their own. "brittle" is `cpu` until it is broken.
  const Backend& find(std::string_view name) {
    const bool stuck = name.starts_with("stuck");
    const std::lock_guard lock(mutex);
    Backend& backend = backends.emplace_back(find_backend(stuck || name == "brittle" ? "cpu" : name));
    backend.name = name;
    if (name != "stuck" && stuck) backend.device = name;
    backend.compile = [this, stuck, brittle = name == "brittle", compile = backend.compile](
                          const Graph& graph, const CompileOptions& options) {
      ++compilations;
      return std::make_unique<Hooked>(graph, compile(graph, options), [=, this](const AfterStep& after_step) {
        if (brittle && broken) fail("the device broke");
        if (!stuck) return;
        ++stuck_runs;
        for (; !released; after_step({})) std::this_thread::sleep_for(std::chrono::milliseconds(1));
      });
    };
    return backend;
  }

  bool shows(const std::function<bool(const SessionView&)>& condition) {
    return eventually([&] { return condition(view = session.view()); });
  }

  bool all_at(int64_t frame) {
    return shows([&](const SessionView& v) {
      return v.settled && std::ranges::all_of(v.working_lanes(), [&](const LaneView* lane) {
               return lane->result && lane->result->frame.index == frame;
             });
    });
  }

  void pause_on_the_demo() {
    session.player().open("demo");
    session.player().set_playing(false);
  }

  /// A picture has no analysis, so the lanes have the device to themselves.
  void open_a_picture() {
    cv::imwrite(pictures / "first.bmp", open_source("demo", {})->read()->image);
    session.player().open(SourceSpec(pictures / "first.bmp"));
  }

  Folder folder, pictures;
  std::mutex mutex;
  std::list<Backend> backends;
  std::atomic<int> compilations = 0, stuck_runs = 0;
  std::atomic<bool> released = false, broken = false;
  SessionView view;
  Session session;
};

/// With a box around the demo's first person, which spares `reference` the search.
struct SessionWithABox : SessionTest {
  SessionWithABox() : SessionTest({.tracking = {.boxes = {{590, 80, 130, 370}}}}) {}
};

TEST_F(SessionTest, APausedFrameReachesEveryLaneWithTheSameCrops) {
  session.add_lane({"blazepose", "cpu"});
  pause_on_the_demo();
  ASSERT_TRUE(all_at(0));
  session.player().seek(100);
  session.add_lane({"blazepose", "ane-sim"});
  ASSERT_TRUE(all_at(100));
  session.add_lane({ModelSpec(checkpoint("simple")), "cpu"});
  ASSERT_TRUE(all_at(100));
  const auto &first = view.lanes[0].result->people, &second = view.lanes[1].result->people;
  ASSERT_EQ(first.size(), 2);
  EXPECT_EQ(first[1].crop, second.at(1).crop);
  EXPECT_EQ(first[1].id, view.lanes[2].result->people.at(1).id);
  EXPECT_THAT(*view.lanes[1].distance, testing::AllOf(testing::Gt(0), testing::Lt(1)));
}

TEST_F(SessionTest, AFrameThatIsInferredAgainCountsOnce) {
  session.add_lane({"blazepose", "cpu"});
  open_a_picture();
  ASSERT_TRUE(all_at(0));
  const double search = view.lanes[0].result->ms.search;
  for (int i = 0; i < 9; ++i) session.change_options([](PoseOptions& options) { options.smooth = !options.smooth; });
  ASSERT_TRUE(all_at(0));
  const LatencyLog& log = view.lanes[0].latency;
  EXPECT_EQ(log.samples().size(), 1);
  EXPECT_EQ(log.dropped, 0);
  EXPECT_EQ(log.mean_frame().search, search);
}

TEST_F(SessionTest, TheSearchCountsForEveryLaneThatNeedsIt) {
  for (int lane = 0; lane < 2; ++lane) session.add_lane({"blazepose", "cpu"});
  ASSERT_TRUE(shows([](const SessionView& v) { return v.settled; }));
  open_a_picture();
  ASSERT_TRUE(all_at(0));
  const double search = view.lanes[0].result->ms.search + view.lanes[1].result->ms.search;
  ASSERT_GT(search, 0);
  for (const LaneView& lane : view.lanes) {
    EXPECT_EQ(lane.latency.mean_frame().search, search);
    EXPECT_NEAR(lane.latency.mean_frame().total, lane.result->ms.total - lane.result->ms.search + search, 1e-9);
  }
}

TEST(LaneRecord, TheSearchForHandsIsSharedToo) {
  LaneRecord leader(1, {}), follower(2, {});
  leader.add({1, 1}, {.ms = {.total = 30, .hands = 20, .seeking_hands = 16}}, {.parts = 16}, 0);
  follower.add({1, 1}, {.ms = {.total = 14, .hands = 4}}, {.parts = 16}, 0);
  for (const LaneRecord* record : {&leader, &follower}) {
    const Timing ms = record->view.latency.mean_frame();
    EXPECT_EQ(std::tuple(ms.total, ms.hands, ms.search), std::tuple(30, 4, 16));
  }
}

TEST(LaneRecord, AFramesTimeIsOfThePartsThatAreOnNow) {
  LaneRecord record(1, {});
  for (int frame = 1; frame < 10; ++frame) record.add({frame, frame}, {.ms = {.total = 15}}, {}, frame / 30.0);
  record.add({10, 10}, {.ms = {.total = 108}, .parts = {.hands = true}}, {}, 10 / 30.0);
  EXPECT_EQ(record.view.latency.mean_frame().total, 108);
}

TEST_F(SessionTest, ASlowLaneSkipsFramesAndHoldsNobodyBack) {
  session.add_lane({"blazepose", "cpu"});
  session.player().open("demo");
  ASSERT_TRUE(shows([](const SessionView& v) { return v.lanes[0].result != nullptr; }));
  session.add_lane({"blazepose", "stuck"});
  ASSERT_TRUE(shows([](const SessionView& v) { return v.lanes[1].state == LaneView::State::ready; }));
  std::atomic<int> results = 0;
  session.set_listener([&](const Result&, Origin) { ++results; });
  const int64_t before = session.view().delivered;
  EXPECT_TRUE(shows([&](const SessionView& v) { return results > 2 && v.delivered > before + 12; }));
  session.set_listener({});
  EXPECT_FALSE(session.view().lanes[1].result);
  released = true;
  EXPECT_TRUE(shows([](const SessionView& v) { return v.lanes[1].latency.dropped >= 8; }));
}

TEST_F(SessionWithABox, TheFastestLaneLeads) {
  session.add_lane({"blazepose", "reference"});
  open_a_picture();
  ASSERT_TRUE(shows([](const SessionView& v) { return v.lanes[0].leads; }));
  session.add_lane({"blazepose", "cpu"});
  EXPECT_TRUE(shows([](const SessionView& v) { return v.lanes[1].leads; }));
}

TEST_F(SessionTest, AVideoLoopsAndAFailedLaneLeavesTheOthersRunning) {
  session.add_lane({"no such model", "cpu"});
  session.add_lane({"blazepose", "cpu"});
  pause_on_the_demo();
  ASSERT_TRUE(shows([](const SessionView& v) { return v.frame.has_value(); }));
  session.player().seek(228);
  ASSERT_TRUE(shows([](const SessionView& v) { return v.frame->index == 228; }));
  session.player().set_playing(true);
  EXPECT_TRUE(shows([](const SessionView& v) {
    return v.lanes[1].result && v.lanes[1].result->frame.index < 228 && v.lanes[1].result->frame.index > 0;
  }));
  EXPECT_THAT(view.lanes[0].message, HasSubstr("'no such model' is no file or folder"));
}

TEST_F(SessionTest, SwitchingBackendsCompilesEachNetworkOnce) {
  session.add_lane({"blazepose", "cpu"});
  open_a_picture();
  for (int turn = 0; turn < 200; ++turn) {
    session.change_lane(0, {"blazepose", turn % 2 == 0 ? "ane-sim" : "cpu"});
    if (turn % 50 < 2) ASSERT_TRUE(all_at(0));
  }
  EXPECT_EQ(compilations, 6) << "the two detectors and the landmarks, on two backends";
}

TEST_F(SessionTest, EveryLaneEndsWithTheLastPartsHoweverTheyWereSwitched) {
  for (int i = 0; i < 3; ++i) session.add_lane({"blazepose", "cpu"});
  open_a_picture();
  ASSERT_TRUE(all_at(0));
  Random random;
  for (int turn = 0; turn < 30; ++turn) {
    session.change_options(
        [&](PoseOptions& options) { options.parts = {.world = turn % 2 == 0, .mask = turn % 3 == 0}; });
    if (turn % 4 == 0) session.change_lane(random.between(0, 2), {"blazepose", turn % 8 == 0 ? "brittle" : "cpu"});
    if (turn % 5 == 0) session.cancel_loading(random.between(0, 2));
    std::this_thread::sleep_for(std::chrono::milliseconds(random.between(0, 30)));
  }
  session.change_options([](PoseOptions& options) { options.parts = {.world = true}; });
  EXPECT_TRUE(shows([](const SessionView& v) {
    return v.settled && std::ranges::all_of(v.lanes, [](const LaneView& lane) {
             return lane.result && lane.result->parts == Parts{.world = true} &&
                    lane.result->people.at(0).world.size() == 33;
           });
  }));
}

TEST_F(SessionWithABox, ALaneThatFailsAfterAGoodFrameKeepsNoDistance) {
  session.add_lane({"blazepose", "cpu"});
  session.add_lane({"blazepose", "brittle"});
  pause_on_the_demo();
  ASSERT_TRUE(all_at(0));
  EXPECT_EQ(view.lanes[1].distance, 0);
  broken = true;
  session.player().skip(1);
  ASSERT_TRUE(all_at(1));
  EXPECT_EQ(view.lanes[1].message, "the device broke");
  EXPECT_FALSE(view.lanes[1].result);
  EXPECT_FALSE(view.lanes[1].distance);
}

TEST_F(SessionWithABox, FourDevicesWorkAtOnce) {
  session.add_lane({"blazepose", "cpu"});
  pause_on_the_demo();
  ASSERT_TRUE(all_at(0));
  for (const char* backend : {"stuck 1", "stuck 2", "stuck 3"}) session.add_lane({"blazepose", backend});
  ASSERT_TRUE(eventually([&] { return stuck_runs == 3; }));
  for (const char* backend : {"stuck 1", "stuck 2", "stuck 3"})
    EXPECT_EQ(session.engine->queue_of(find(backend)).length(), 1);
  released = true;
  EXPECT_TRUE(all_at(0));
}

TEST_F(SessionWithABox, ARecordingKeepsEachLanesJointsUnderItsOwnHeader) {
  session.add_lane({"blazepose", "ane-sim"});
  session.add_lane({"blazepose", "cpu"});
  pause_on_the_demo();
  ASSERT_TRUE(all_at(0));
  Recorder recorder(folder / "take.mp4", view);
  session.set_listener([&](const Result& result, Origin origin) { recorder.add(result, origin); });
  session.remove_lane(0);
  session.player().skip(1);
  EXPECT_TRUE(all_at(1));
  EXPECT_FALSE(recorder.fits(view));
  session.change_lane(0, {"blazepose", "ane-sim"});
  session.player().skip(1);
  EXPECT_TRUE(all_at(2));
  session.set_listener({});
  ASSERT_EQ(recorder.finish(), "");

  const std::vector<Result> results = ResultFile::open(folder / "take.jsonl", {})->results(0);
  EXPECT_THAT(results.at(0).people, testing::IsEmpty());
  EXPECT_THAT(results.at(1).people, testing::SizeIs(1));
  EXPECT_EQ(std::ranges::count(contents(folder / "take.jsonl"), '\n'), 2) << "nothing of the lane that was changed";
}

TEST_F(SessionWithABox, JobsWaitTheirTurnOnTheLanesDevice) {
  session.add_lane({"blazepose", "cpu"});
  open_a_picture();
  ASSERT_TRUE(all_at(0));
  const LaneView& lane = view.lanes[0];
  std::atomic<int> cancelled = 0;
  const auto failed = [&](const std::string& fault, const CancelToken&) { cancelled += fault == "cancelled"; };
  const ExportRequest request{ExportSubject::of(view), {folder / "all.csv", "csv"}, data_formats()};
  Jobs jobs;
  {
    const DeviceLock held = session.engine->lock_device(find("cpu"));
    const std::array tokens{
        jobs.start(
            [&](const CancelToken& cancel) { export_results(session.engine, request, ignore_progress, {}, cancel); },
            failed),
        jobs.start(
            [&](const CancelToken& cancel) {
              Validator({*session.engine, ignore_progress, cancel},
                        {{{lane.model, &find("cpu")}, {lane.model, &find("ane-sim")}}})
                  .add_frame(lane.result->frame.image, {lane.result->people[0].crop});
            },
            failed)};
    EXPECT_TRUE(eventually([&, &queue = session.engine->queue_of(find("cpu"))] { return queue.length() == 3; }));
    for (CancelToken token : tokens) token.cancel();
  }
  EXPECT_TRUE(eventually([&] { return cancelled == 2; }));
  EXPECT_TRUE(fs::is_empty(folder.path));
}

}  // namespace
}  // namespace posescope::test
