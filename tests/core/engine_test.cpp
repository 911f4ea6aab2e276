#include <future>

#include "engine/session.h"
#include "engine/validation.h"
#include "support.h"

namespace posescope::test {
namespace {

const Box man(590, 80, 130, 370);  // in the demo's first frame

Validation validate(const std::string& name, const Backend& a, const Backend& b) {
  const auto model = load_model(name);
  Validator validator(model, a, b, {}, {2});
  validator.add_frame(open_source("demo", {})->read()->image, {model->crop_around(man)});
  return validator.finish(true);
}

/// Changes the bias of the convolution that gives this tensor.
Backend with_fault(const std::string& layer, float added) {
  return tampered_backend([=](Graph& graph) {
    Tensor& bias = graph.values[std::ranges::find(graph.nodes, graph.find(layer), &Node::output)->inputs[2]].constant;
    bias = bias.as(DType::f32).clone();
    for (int64_t i = 0; i < bias.size(); i += 2) bias.floats()[i] += added;
  });
}

TEST(Validation, PassesCpuAndDoesNotFailTheSimulator) {
  for (const std::string& model : {std::string("blazepose"), checkpoint("simple").string()}) {
    const Validation exact = validate(model, find_backend("reference"), find_backend("cpu"));
    EXPECT_EQ(exact.verdict, Verdict::pass);
    EXPECT_EQ(exact.frames_matched, 1);
    EXPECT_GT(exact.layers.size(), 20);
    EXPECT_EQ(validate(model, find_backend("reference"), find_backend("ane-sim")).verdict, Verdict::warn);
  }
}

TEST(Validation, NamesAPlantedFault) {
  for (const auto& [model, layer] : {std::pair<std::string, std::string>{"blazepose", "model_1/model/re_lu_19/Relu6"},
                                     {checkpoint("simple"), "backbone.encoder.layer.1.attention.attention.value"}}) {
    for (const char* trusted : {"reference", "ane-sim"}) {
      for (const float added : {3.0F, NAN}) {
        const Validation report = validate(model, find_backend(trusted), with_fault(layer, added));
        EXPECT_EQ(report.verdict, Verdict::fail);
        EXPECT_EQ(report.first_wrong, layer) << trusted << " " << added;
      }
    }
  }
}

TEST(Validation, FlagsValuesNearTheLimitOfFloat16) {
  const std::string layer = "backbone.encoder.layer.0.attention.attention.value";
  const Validation report = validate(checkpoint("simple"), find_backend("cpu"), with_fault(layer, 5e4F));
  EXPECT_EQ(std::ranges::find_if(report.layers, &LayerReport::near_half_limit)->name, layer);
}

TEST(Latency, InterpolatesPercentilesAsNumpyDoes) {
  const Percentiles p = percentiles({5, 1, 4, 2, 3});
  EXPECT_THAT((std::array{p.p50, p.p95, p.p99}),
              testing::ElementsAre(3, testing::DoubleEq(4.8), testing::DoubleEq(4.96)));
}

TEST(DeviceQueue, YieldsAfterItsSliceAndDoesNotCountTheWait) {
  DeviceQueue queue;
  std::atomic<double> now = 0;
  const Clock clock = [&] { return now.load(); };
  DeviceQueue::Turn slow(queue, clock, false);
  auto other = std::async(std::launch::async, [&] {
    const DeviceQueue::Turn turn(queue, clock, false);
    now = now + 100;
  });
  ASSERT_TRUE(eventually([&] { return queue.length() == 2; }));
  slow.offer();
  EXPECT_EQ(now, 0);
  now = 2;
  slow.offer();
  EXPECT_EQ(now, 102);
  EXPECT_EQ(slow.own_time(), 2);
}

TEST(DeviceQueue, LetsTheLeaderGoNext) {
  DeviceQueue queue;
  std::vector<bool> order;
  std::vector<std::future<void>> waiting;
  {
    const DeviceQueue::Turn holder(queue, steady_seconds, false);
    for (const bool leads : {false, false, true}) {
      waiting.push_back(std::async(std::launch::async, [&, leads] {
        const DeviceQueue::Turn turn(queue, steady_seconds, leads);
        order.push_back(leads);
      }));
      EXPECT_TRUE(eventually([&] { return queue.length() == 1 + std::ssize(waiting); }));
    }
  }
  waiting.clear();
  EXPECT_EQ(order, (std::vector{true, false, false}));
}

class SessionTest : public testing::Test {
 protected:
  explicit SessionTest(const PoseOptions& pose = {})
      : session({.pose = pose, .find_backend = [this](std::string_view name) -> const Backend& { return find(name); }},
                [] {}) {}

  /// Counts compilations. "stuck" is a backend whose run goes on, step after step, until it is released.
  const Backend& find(std::string_view name) {
    struct Stuck final : Program {
      Stuck(const Graph& graph, const std::atomic<bool>& released) : Program(graph), released(released) {}
      void execute(std::span<const Tensor>, std::span<const Tensor>, const AfterStep& after_step) override {
        for (; !released; after_step({})) std::this_thread::sleep_for(std::chrono::milliseconds(1));
      }
      const std::atomic<bool>& released;
    };
    const std::lock_guard lock(mutex);
    Backend& backend = backends.emplace_back(find_backend(name == "stuck" ? "cpu" : name));
    backend.name = name;
    backend.compile = [this, stuck = name == "stuck", compile = backend.compile](
                          const Graph& graph, const CompileOptions& options) -> std::unique_ptr<Program> {
      ++compilations;
      return stuck ? std::make_unique<Stuck>(graph, released) : compile(graph, options);
    };
    return backend;
  }

  bool shows(const std::function<bool(const SessionView&)>& condition) {
    return eventually([&] { return condition(view = session.view()); });
  }

  bool all_at(int64_t frame) {
    return shows([&](const SessionView& v) {
      return v.settled && std::ranges::all_of(v.lanes, [&](const LaneView& lane) {
               return lane.result && lane.result->frame.index == frame;
             });
    });
  }

  std::mutex mutex;
  std::list<Backend> backends;
  std::atomic<int> compilations = 0;
  std::atomic<bool> released = false;
  SessionView view;
  Session session;
};

/// With a box around the demo's first person, which spares `reference` the search.
struct SessionWithABox : SessionTest {
  SessionWithABox() : SessionTest({.tracking = {.boxes = {{590, 80, 130, 370}}}}) {}
};

TEST_F(SessionTest, APausedFrameReachesEveryLaneWithTheSameCrops) {
  session.add_lane({"blazepose", "cpu"});
  session.player().open("demo");
  session.player().set_playing(false);
  ASSERT_TRUE(all_at(0));
  session.player().seek(100);
  session.add_lane({"blazepose", "ane-sim"});
  ASSERT_TRUE(all_at(100));
  session.add_lane({checkpoint("simple"), "cpu"});
  ASSERT_TRUE(all_at(100));
  const auto &first = view.lanes[0].result->people, &second = view.lanes[1].result->people;
  ASSERT_EQ(first.size(), 2);
  EXPECT_EQ(first[1].crop, second.at(1).crop);
  EXPECT_EQ(first[1].id, view.lanes[2].result->people.at(1).id);
  EXPECT_THAT(*view.lanes[1].distance, testing::AllOf(testing::Gt(0), testing::Lt(1)));
}

TEST_F(SessionTest, ASlowLaneSkipsFramesAndHoldsNobodyBack) {
  session.add_lane({"blazepose", "cpu"});
  session.player().open("demo");
  ASSERT_TRUE(shows([](const SessionView& v) { return v.lanes[0].result != nullptr; }));
  session.add_lane({"blazepose", "stuck"});
  ASSERT_TRUE(shows([](const SessionView& v) { return v.lanes[1].state == LaneView::State::ready; }));
  std::atomic<int> results = 0;
  session.set_listener([&](const Result&) { ++results; });
  const int64_t before = session.view().delivered;
  EXPECT_TRUE(shows([&](const SessionView& v) { return results > 2 && v.delivered > before + 12; }));
  session.set_listener({});
  EXPECT_FALSE(session.view().lanes[1].result);
  released = true;
  EXPECT_TRUE(shows([](const SessionView& v) { return v.lanes[1].latency.dropped >= 8; }));
}

TEST_F(SessionWithABox, TheFastestLaneLeads) {
  session.add_lane({"blazepose", "reference"});
  session.player().open("demo");
  session.player().set_playing(false);
  ASSERT_TRUE(shows([](const SessionView& v) { return v.lanes[0].leads; }));
  session.add_lane({"blazepose", "cpu"});
  EXPECT_TRUE(shows([](const SessionView& v) { return v.lanes[1].leads; }));
}

TEST_F(SessionTest, AVideoLoopsAndAFailedLaneLeavesTheOthersRunning) {
  session.add_lane({"no such model", "cpu"});
  session.add_lane({"blazepose", "cpu"});
  session.player().open("demo");
  session.player().set_playing(false);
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
  session.player().open("demo");
  for (int turn = 0; turn < 200; ++turn) {
    session.change_lane(0, {"blazepose", turn % 2 == 0 ? "ane-sim" : "cpu"});
    if (turn % 50 < 2) ASSERT_TRUE(shows([](const SessionView& v) { return v.lanes[0].result != nullptr; }));
  }
  EXPECT_EQ(compilations, 4) << "the detector and the landmarks, on two backends";
}

}  // namespace
}  // namespace posescope::test
