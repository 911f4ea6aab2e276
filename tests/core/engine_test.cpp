#include <future>

#include "evaluation/validation.h"
#include "inference/latency.h"
#include "media/source.h"
#include "support.h"

namespace posescope::test {
namespace {

const Box man(590, 80, 130, 370);  // in the demo's first frame

Validation validate(const std::string& name, const Backend& a, const Backend& b) {
  const auto model = load_model(ModelSpec(name));
  Engine engine;
  Validator validator(engine, model, a, b);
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

/// Adds to some of the five numbers (x, y, z, visibility, presence) of some of BlazePose's points.
Backend with_coordinate_fault(int points, int number, float added) {
  return tampered_backend([=](Graph& graph) {
    const auto is_head = [&](const Node& node) {
      return node.inputs.size() == 3 && graph.shape(node.inputs[2]) == Shape{195};
    };
    Tensor& bias = graph.values[std::ranges::find_if(graph.nodes, is_head)->inputs[2]].constant;
    bias = bias.as(DType::f32).clone();
    for (int point = 0; point < points; ++point) bias.floats()[5 * point + number] += added;
  });
}

TEST(Validation, JudgesTheOutputsBesideTheHeatmaps) {
  const auto verdict = [](int points, int number, float added) {
    return validate("blazepose", find_backend("cpu"), with_coordinate_fault(points, number, added)).verdict;
  };
  EXPECT_EQ(verdict(39, 0, 0), Verdict::pass);
  EXPECT_EQ(verdict(1, 0, 2), Verdict::warn) << "one joint, a little";
  EXPECT_EQ(verdict(1, 0, 40), Verdict::fail) << "one joint, far";
  EXPECT_EQ(verdict(39, 0, 16), Verdict::fail) << "every joint";
  EXPECT_EQ(verdict(1, 3, -16), Verdict::fail) << "a joint is no longer seen";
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
  DeviceLock slow(queue, clock, Priority::follower);
  auto other = std::async(std::launch::async, [&] {
    const DeviceLock turn(queue, clock, Priority::follower);
    now = now + 100;
  });
  ASSERT_TRUE(eventually([&] { return queue.length() == 2; }));
  slow.yield();
  EXPECT_EQ(now, 0);
  now = 2;
  slow.yield();
  EXPECT_EQ(now, 102);
  EXPECT_EQ(slow.own_time(), 2);
}

TEST(DeviceQueue, GivesBackgroundWorkLongerOnlyAfterALongWait) {
  for (const double wait : {0.0, 0.1}) {
    DeviceQueue queue;
    std::atomic<double> now = 0;
    const Clock clock = [&] { return now.load(); };
    std::optional<DeviceLock> lane(std::in_place, queue, clock, Priority::leader);
    auto job = std::async(std::launch::async, [&] {
      DeviceLock turn(queue, clock, Priority::background);
      auto next_frame = std::async(std::launch::async, [&] { const DeviceLock again(queue, clock, Priority::leader); });
      EXPECT_TRUE(eventually([&] { return queue.length() == 2; }));
      int milliseconds = 0;
      for (; queue.length() == 2; turn.yield()) now = wait + 1.001e-3 * ++milliseconds;
      return milliseconds;
    });
    ASSERT_TRUE(eventually([&] { return queue.length() == 2; }));
    now = wait;
    lane.reset();
    EXPECT_EQ(job.get(), wait == 0 ? 3 : 20);
  }
}

TEST(DeviceQueue, LetsTheLeaderGoNext) {
  DeviceQueue queue;
  std::vector<bool> order;
  std::vector<std::future<void>> waiting;
  {
    const DeviceLock holder(queue, steady_seconds, Priority::follower);
    for (const bool leads : {false, false, true}) {
      waiting.push_back(std::async(std::launch::async, [&, leads] {
        const DeviceLock turn(queue, steady_seconds, leads ? Priority::leader : Priority::follower);
        order.push_back(leads);
      }));
      EXPECT_TRUE(eventually([&] { return queue.length() == 1 + std::ssize(waiting); }));
    }
  }
  waiting.clear();
  EXPECT_EQ(order, (std::vector{true, false, false}));
}

TEST(DeviceQueue, StopsCancelledWorkAtItsNextYield) {
  DeviceQueue queue;
  CancelToken cancel;
  DeviceLock turn(queue, steady_seconds, Priority::follower, cancel);
  turn.yield();
  cancel.cancel();
  EXPECT_THROW(turn.yield(), Cancelled);
}

}  // namespace
}  // namespace posescope::test
