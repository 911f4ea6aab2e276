#include "live/session.h"

#include <opencv2/imgcodecs.hpp>

#include "evaluation/validation.h"
#include "hooked.h"
#include "live/recorder.h"
#include "live/saving.h"
#include "support.h"

namespace posescope::test {
namespace {

class SessionTest : public testing::Test {
 protected:
  explicit SessionTest(const PoseOptions& pose = {})
      : session({.pose = pose,
                 .engine = {.clock = [this] { return frozen ? 0 : steady_seconds(); },
                            .find_backend = [this](std::string_view name) -> const Backend& { return find(name); }}},
                [] {}) {}

  /// Counts compilations. The run of "stuck" goes on, step after step, until it is released; "stuck 1" and so on each
  /// have a device of their own. "brittle" is `cpu` until it is broken, and "sticky" can't be freed until it is
  /// released.
  const Backend& find(std::string_view name) {
    const bool stuck = name.starts_with("stuck");
    const std::lock_guard lock(mutex);
    Backend& backend =
        backends.emplace_back(find_backend(stuck || name == "brittle" || name == "sticky" ? "cpu" : name));
    backend.name = name;
    if (name != "stuck" && stuck) backend.device = name;
    backend.compile = [this, stuck, brittle = name == "brittle", sticky = name == "sticky", compile = backend.compile](
                          const Graph& graph, const CompileOptions& options) {
      ++compilations;
      const std::shared_ptr<void> at_the_end(nullptr, [this, sticky](void*) {
        if (!sticky) return;
        ++being_freed;
        eventually([&] { return released.load(); });
      });
      return std::make_unique<Hooked>(graph, compile(graph, options),
                                      [this, stuck, brittle, at_the_end](const AfterStep& after_step) {
                                        if (brittle && broken) fail("the device broke");
                                        if (!stuck) return;
                                        ++stuck_runs;
                                        for (; !released; after_step({}))
                                          std::this_thread::sleep_for(std::chrono::milliseconds(1));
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

  void pause_on_the_demo() { session.player().open("demo", {.paused = true}); }

  void open_a_picture() {
    cv::imwrite(pictures / "first.bmp", open_source("demo", {})->read()->image);
    session.player().open(SourceSpec(pictures / "first.bmp"));
  }

  Folder folder, pictures;
  std::mutex mutex;
  std::list<Backend> backends;
  std::atomic<int> compilations = 0, stuck_runs = 0, being_freed = 0;
  std::atomic<bool> released = false, broken = false, frozen = false;
  SessionView view;
  Session session;
};

/// With a box around the demo's first person, which spares `reference` the search.
struct SessionWithABox : SessionTest {
  SessionWithABox() : SessionTest({.tracking = {.boxes = {{590, 80, 130, 370}}}}) {}
};

TEST_F(SessionTest, APausedFrameReachesEveryLaneAndOneModelSharesItsCrops) {
  session.lanes().add({"blazepose", "cpu"});
  pause_on_the_demo();
  ASSERT_TRUE(all_at(0));
  session.player().seek(100);
  session.lanes().add({"blazepose", "ane-sim"});
  ASSERT_TRUE(all_at(100));
  const auto &first = view.lanes[0].result->people, &second = view.lanes[1].result->people;
  ASSERT_EQ(first.size(), 2);
  EXPECT_EQ(first[1].crop, second.at(1).crop);
  EXPECT_EQ(first[1].id, second[1].id);
  EXPECT_THAT(view.lanes[1].agreement->distance, testing::Optional(testing::AllOf(testing::Gt(0), testing::Lt(1))));
}

TEST_F(SessionTest, AFrameThatIsInferredAgainCountsOnce) {
  session.lanes().add({"blazepose", "cpu"});
  open_a_picture();
  ASSERT_TRUE(all_at(0));
  const Result before = *view.lanes[0].result;
  for (int i = 0; i < 10; ++i) session.show([](Showing& showing) { showing.pose.smooth = !showing.pose.smooth; });
  ASSERT_TRUE(all_at(0));
  EXPECT_EQ(view.lanes[0].latency.samples().size(), 1);
  EXPECT_EQ(view.lanes[0].latency.dropped, 0);
  EXPECT_EQ(view.lanes[0].result->people.at(0).id, before.people.at(0).id);
  EXPECT_EQ(view.lanes[0].result->people.at(0).box, before.people.at(0).box);
}

TEST_F(SessionTest, EveryLaneDoesAndCountsItsOwnSearch) {
  for (int lane = 0; lane < 2; ++lane) session.lanes().add({"blazepose", "cpu"});
  open_a_picture();
  ASSERT_TRUE(all_at(0));
  const Timing first = view.lanes[0].result->ms, second = view.lanes[1].result->ms;
  EXPECT_GT(first.passes, view.lanes[0].result->people.size());
  EXPECT_EQ(second.passes, first.passes);
  EXPECT_GT(std::min(first.search, second.search), 0);
}

TEST_F(SessionTest, AFramesTimeIsOfThePartsThatAreOnNow) {
  session.lanes().add({"blazepose", "cpu"});
  pause_on_the_demo();
  ASSERT_TRUE(all_at(0));
  session.player().skip(1);
  ASSERT_TRUE(all_at(1));
  session.show([](Showing& showing) { showing.pose.parts.hands = true; });
  ASSERT_TRUE(all_at(1));
  EXPECT_EQ(view.lanes[0].latency.mean_frame().total, view.lanes[0].result->ms.total);
}

TEST_F(SessionTest, LanesOfOneCostGetTheSameFramesAndAreShownTogether) {
  frozen = true;  // So no lane is ever slower than another.
  for (int lane = 0; lane < 3; ++lane) session.lanes().add({"blazepose", "cpu"});
  pause_on_the_demo();
  ASSERT_TRUE(all_at(0));
  session.player().set_playing(true);
  EXPECT_TRUE(shows([](const SessionView& v) {
    for (const LaneView& lane : v.lanes) {
      EXPECT_EQ(lane.result->frame.index, v.lanes[0].result->frame.index);
      EXPECT_EQ(lane.latency.samples().size(), v.lanes[0].latency.samples().size());
    }
    return v.lanes[0].latency.samples().size() > 10;
  }));
}

TEST_F(SessionTest, ASlowLaneHoldsNobodyBackInAnyPlaceAndSaysHowOldItIs) {
  for (const char* backend : {"stuck", "cpu", "stuck"}) session.lanes().add({"blazepose", backend});
  released = true;
  pause_on_the_demo();
  ASSERT_TRUE(all_at(0));
  released = false;
  const auto shown = std::make_shared<std::atomic<int>>(0);
  const auto listening = session.listen([shown](const Result&, Origin) { ++*shown; });
  session.player().set_playing(true);
  ASSERT_TRUE(eventually([&] { return *shown >= 10; }));
  view = session.view();
  EXPECT_EQ(view.lanes[1].behind, 0);
  for (const int slow : {0, 2}) {
    EXPECT_EQ(view.lanes[slow].result->frame.index, 0);
    EXPECT_EQ(view.lanes[slow].behind, view.lanes[1].result->frame.captured - view.lanes[slow].result->frame.captured);
  }
  EXPECT_TRUE(view.lanes[1].agreement->holds()) << "on the frame that both saw";

  session.player().set_playing(false);
  released = true;
  ASSERT_TRUE(shows([](const SessionView& v) { return v.settled; }));
  for (const LaneView& lane : view.lanes) EXPECT_EQ(lane.result->frame.index, view.frame->index);
  EXPECT_GE(view.lanes[0].latency.dropped, 7);
}

TEST_F(SessionTest, ALaneThatNeverEndsItsFirstFrameKeepsNoOtherBlank) {
  for (const char* backend : {"stuck", "cpu"}) session.lanes().add({"blazepose", backend});
  ASSERT_TRUE(shows([](const SessionView& v) { return v.settled; }));
  pause_on_the_demo();
  EXPECT_TRUE(shows([](const SessionView& v) { return v.lanes[1].result != nullptr; }));
  EXPECT_FALSE(view.lanes[0].result);
}

TEST_F(SessionTest, NothingInfersForAHiddenLane) {
  for (const char* backend : {"cpu", "stuck"}) session.lanes().add({"blazepose", backend});
  session.show([](Showing& showing) { showing.only_first = true; });
  pause_on_the_demo();
  ASSERT_TRUE(all_at(0));
  EXPECT_EQ(stuck_runs, 0);
  released = true;
  session.show([](Showing& showing) { showing.only_first = false; });
  EXPECT_TRUE(all_at(0) && view.lanes[1].result);
}

TEST_F(SessionWithABox, NoCallWaitsWhileALaneIsFreed) {
  // The second lane is the one too many for the store, which keeps one of each kind.
  for (const char* backend : {"cpu", "sticky", "sticky"}) session.lanes().add({"blazepose", backend});
  ASSERT_TRUE(shows([](const SessionView& v) { return v.settled; }));
  for (const int lane : {2, 1}) session.lanes().remove(lane);
  ASSERT_TRUE(eventually([&] { return being_freed > 0; }));
  session.lanes().add({"blazepose", "cpu"});
  EXPECT_EQ(session.view().lanes.size(), 2);
  released = true;
}

TEST_F(SessionTest, AVideoLoopsAndAFailedLaneLeavesTheOthersRunning) {
  session.lanes().add({"no such model", "cpu"});
  session.lanes().add({"blazepose", "cpu"});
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
  session.lanes().add({"blazepose", "cpu"});
  open_a_picture();
  for (int turn = 0; turn < 200; ++turn) {
    session.lanes().change(0, {"blazepose", turn % 2 == 0 ? "ane-sim" : "cpu"});
    if (turn % 50 < 2) ASSERT_TRUE(all_at(0));
  }
  EXPECT_EQ(compilations, 6) << "the two detectors and the landmarks, on two backends";
}

TEST_F(SessionTest, EveryLaneEndsWithTheLastPartsHoweverTheyWereSwitched) {
  for (int i = 0; i < 3; ++i) session.lanes().add({"blazepose", "cpu"});
  open_a_picture();
  ASSERT_TRUE(all_at(0));
  Random random;
  for (int turn = 0; turn < 30; ++turn) {
    session.show([&](Showing& showing) { showing.pose.parts = {.world = turn % 2 == 0, .mask = turn % 3 == 0}; });
    if (turn % 4 == 0) session.lanes().change(random.between(0, 2), {"blazepose", turn % 8 == 0 ? "brittle" : "cpu"});
    if (turn % 5 == 0) session.lanes().cancel_loading(random.between(0, 2));
    std::this_thread::sleep_for(std::chrono::milliseconds(random.between(0, 30)));
  }
  session.show([](Showing& showing) { showing.pose.parts = {.world = true}; });
  EXPECT_TRUE(shows([](const SessionView& v) {
    return v.settled && std::ranges::all_of(v.lanes, [](const LaneView& lane) {
             return lane.result && lane.result->parts == Parts{.world = true} &&
                    lane.result->people.at(0).world.size() == 33;
           });
  }));
}

TEST_F(SessionWithABox, ALaneThatFailsAfterAGoodFrameKeepsNoAgreement) {
  session.lanes().add({"blazepose", "cpu"});
  session.lanes().add({"blazepose", "brittle"});
  pause_on_the_demo();
  ASSERT_TRUE(all_at(0));
  EXPECT_EQ(view.lanes[1].agreement->distance, 0);
  broken = true;
  session.player().skip(1);
  ASSERT_TRUE(all_at(1));
  EXPECT_EQ(view.lanes[1].message, "the device broke");
  EXPECT_FALSE(view.lanes[1].result);
  EXPECT_FALSE(view.lanes[1].agreement);
}

TEST_F(SessionWithABox, FourDevicesWorkAtOnce) {
  session.lanes().add({"blazepose", "cpu"});
  pause_on_the_demo();
  ASSERT_TRUE(all_at(0));
  for (const char* backend : {"stuck 1", "stuck 2", "stuck 3"}) session.lanes().add({"blazepose", backend});
  ASSERT_TRUE(eventually([&] { return stuck_runs == 3; }));
  for (const char* backend : {"stuck 1", "stuck 2", "stuck 3"})
    EXPECT_EQ(session.engine->queue_of(find(backend)).length(), 1);
  released = true;
  EXPECT_TRUE(all_at(0));
}

TEST_F(SessionWithABox, ARecordingKeepsEachLanesJointsUnderItsOwnHeader) {
  session.lanes().add({"blazepose", "ane-sim"});
  session.lanes().add({"blazepose", "cpu"});
  pause_on_the_demo();
  ASSERT_TRUE(all_at(0));
  Recorder recorder(folder / "take.mp4", view);
  auto listening = session.listen([&](const Result& result, Origin origin) { recorder.add(result, origin); });
  session.lanes().remove(0);
  session.player().skip(1);
  EXPECT_TRUE(all_at(1));
  EXPECT_FALSE(recorder.fits(view));
  session.lanes().change(0, {"blazepose", "ane-sim"});
  session.player().skip(1);
  EXPECT_TRUE(all_at(2));
  listening.reset();
  ASSERT_EQ(recorder.finish(), "");

  const std::vector<Result> results = ResultFile::open(folder / "take.jsonl", {})->results(0);
  EXPECT_THAT(results.at(0).people, testing::IsEmpty());
  EXPECT_THAT(results.at(1).people, testing::SizeIs(1));
  EXPECT_EQ(std::ranges::count(contents(folder / "take.jsonl"), '\n'), 2) << "nothing of the lane that was changed";
}

TEST_F(SessionWithABox, JobsWaitTheirTurnOnTheLanesDevice) {
  session.lanes().add({"blazepose", "cpu"});
  open_a_picture();
  ASSERT_TRUE(all_at(0));
  const LaneView& lane = view.lanes[0];
  const ExportRequest request{ExportSubject::of(view, nullptr), {folder / "all.csv", "csv"}, data_formats()};
  CancelToken cancel;
  std::unique_ptr<DeviceLock> held(new DeviceLock(session.engine->lock_device(find("cpu"))));
  auto exporting =
      std::async(std::launch::async, [&] { export_results(session.engine, request, ignore_progress, {}, cancel); });
  auto comparing = std::async(std::launch::async, [&] {
    Validator({*session.engine, ignore_progress, cancel},
              {{{lane.model, &find("cpu")}, {lane.model, &find("ane-sim")}}})
        .add_frame(lane.result->frame.image, {lane.result->people[0].crop});
  });
  EXPECT_TRUE(eventually([&, &queue = session.engine->queue_of(find("cpu"))] { return queue.length() == 3; }));
  cancel.cancel();
  held.reset();
  EXPECT_THROW(exporting.get(), Cancelled);
  EXPECT_THROW(comparing.get(), Cancelled);
  EXPECT_TRUE(fs::is_empty(folder.path));
}

}  // namespace
}  // namespace posescope::test
