#include "backends/coreml/package.h"
#include "double.h"
#include "live/session.h"
#include "server.h"
#include "support.h"

namespace posescope::test {
namespace {

using coreml_double::behaviour;
using coreml_double::counts;
using coreml_double::Tensors;

/// Runs a graph on the CPU, taking and giving tensors as its package would.
auto network_of(const Graph& graph) {
  const coreml::Package package(graph);
  return [in = package.inputs[0], outs = package.outputs, mutex = std::make_shared<std::mutex>(),
          program = std::shared_ptr(find_backend("cpu").compile(graph, {}))](const Tensors& given) {
    const std::lock_guard lock(*mutex);  // One model may be checked while another runs.
    const std::vector<Tensor> input = tensors_for(program->inputs());
    copy(given.at(in.name), input[0].permuted(in.axes));
    const std::vector<Tensor> output = program->run(input);
    Tensors result;
    for (size_t i = 0; i < outs.size(); ++i) result[outs[i].name] = output[i].permuted(outs[i].axes);
    return result;
  };
}

class CoreMl : public testing::Test {
 protected:
  CoreMl() {
    const ValueId x = graph.add_input("x", {1, 5, 7, 3});
    const ValueId conv = graph.add(
        "conv", Conv{},
        {x, graph.add_constant("w", random.tensor({4, 1, 1, 3})), graph.add_constant("b", random.tensor({4}))});
    graph.outputs = {conv, graph.add("gate", Activate{Activation::sigmoid}, {conv})};
    behaviour = {.network = network_of(graph)};
    counts.compilations = counts.loads = counts.public_runs = counts.e5_runs = counts.streams_out = 0;
    counts.encodings = counts.copying_runs = 0;
  }

  std::unique_ptr<Program> compile(const char* backend) const { return find_backend(backend).compile(graph, {}); }

  void expect_right(Program& program) {
    for (int run = 0; run < 4; ++run) {
      const std::vector<Tensor> input{random.tensor({1, 5, 7, 3})};
      const auto expected = compile("reference")->run(input), got = program.run(input);
      for (size_t i = 0; i < got.size(); ++i) EXPECT_LT(compare(expected[i], got[i]).max_abs, 5e-3);
    }
  }

  Folder cache;
  Variable cache_home{"XDG_CACHE_HOME", cache.path};
  Random random;
  Graph graph;
};

TEST_F(CoreMl, KeepsOneSetOfPixelBuffers) {
  expect_right(*compile("ane"));
  EXPECT_EQ(counts.encodings, 1);
  EXPECT_EQ(counts.copying_runs, 0);
}

TEST_F(CoreMl, ClaimsDirectBindingOnlyWhereItCanBeKnown) {
  const auto claim = [&](const char* backend) {
    const auto program = compile(backend);
    EXPECT_EQ(program->placement()->bound_directly, std::nullopt) << "nothing has run";
    expect_right(*program);
    return program->placement()->bound_directly;
  };
  EXPECT_EQ(claim("ane"), std::nullopt);
  EXPECT_EQ(claim("ane-e5"), true);
  for (bool* copies : {&behaviour.copies_into_backings, &behaviour.has_no_pixel_buffers}) {
    *copies = true;
    EXPECT_EQ(claim("ane"), std::nullopt);
    EXPECT_EQ(claim("ane-e5"), false);
    *copies = false;
  }
  behaviour.lacks = {"outputBackingWasDirectlyBound"};
  EXPECT_EQ(claim("ane-e5"), std::nullopt);
}

TEST_F(CoreMl, ReadsOutputsByTheirRealTypeAndStrides) {
  for (const char* backend : {"ane", "ane-e5"}) {
    for (int quirks = 1; quirks < 8; ++quirks) {
      behaviour.pads_rows = (quirks & 1) != 0;
      behaviour.returns_float32 = (quirks & 2) != 0;
      behaviour.ignores_backings = (quirks & 4) != 0;
      const auto program = compile(backend);
      expect_right(*program);
      EXPECT_EQ(program->placement()->bound_directly, false);
    }
  }
}

TEST_F(CoreMl, AsksForItsDeviceAndCompilesOnce) {
  for (const auto& [backend, units] : {std::pair{"ane", 3}, {"coreml-gpu", 1}, {"coreml-cpu", 0}}) {
    expect_right(*compile(backend));
    EXPECT_EQ(counts.compute_units, units);
  }
  EXPECT_EQ(counts.compilations, 1);
  *graph.values[1].constant.floats() += 1;
  compile("ane");
  EXPECT_EQ(counts.compilations, 2) << "other weights are another model";
}

TEST_F(CoreMl, TellsWhereTheWorkRan) {
  const Placement placement = *compile("ane")->placement();
  EXPECT_DOUBLE_EQ(placement.neural_engine, 0.75);  // conv and two identities, at one cost each
  EXPECT_DOUBLE_EQ(placement.cpu, 0.25);
  EXPECT_THAT(placement.fallbacks, testing::ElementsAre("gate_sigmoid (sigmoid)"));
  EXPECT_DOUBLE_EQ(compile("coreml-gpu")->placement()->gpu, 0.75);
  behaviour.has_no_plan = true;
  EXPECT_FALSE(compile("ane")->placement()->known);
}

TEST_F(CoreMl, AVirtualMachineHasNoNeuralEngine) {
  behaviour.is_virtual = true;
  for (const char* backend : {"ane", "ane-e5"}) EXPECT_FAILS(compile(backend), "finds no Neural Engine here");
  EXPECT_EQ(counts.compilations, 0);
  EXPECT_NE(usual_peer().name, "ane");
  expect_right(*compile("coreml-gpu"));
}

TEST_F(CoreMl, ALaneTriesTheKnownPictureOnItsDevice) {
  const auto warning = [] {
    LaneStore store;
    return store.borrow({"blazepose", "ane"}, find_backend("ane"), false, {}, {})->info().warning;
  };
  const auto sound = network_of(load_model("blazepose")->graph);
  behaviour.network = sound;
  EXPECT_EQ(warning(), "");
  behaviour.network = [&](const Tensors& given) {
    Tensors outputs = sound(given);
    for (auto& [name, output] : outputs) output = Tensor::zeros(DType::f32, output.shape);
    return outputs;
  };
  EXPECT_THAT(warning(), HasSubstr("on ane it misses the person in a known picture, whom it finds on cpu"));
}

TEST_F(CoreMl, TurnsErrorsAndExceptionsIntoMessages) {
  behaviour.fails_to_compile = true;
  EXPECT_FAILS(compile("ane"), "could not compile the model: the double can't parse");
  EXPECT_TRUE(fs::is_empty(cache / "posescope/coreml"));
  behaviour.fails_to_compile = false;
  behaviour.fails_to_load = true;
  EXPECT_FAILS(compile("ane"), "could not load the model: the double can't load");
  behaviour.fails_to_load = false;

  const auto program = compile("ane");
  const auto input = tensors_for(program->inputs());
  behaviour.throws = true;
  EXPECT_FAILS(program->run(input), "raised NSInternalInconsistencyException: the double threw");
  behaviour.fails_to_predict = true;
  EXPECT_FAILS(program->run(input), "prediction failed: the double can't predict");
  behaviour = {.network = [](const Tensors&) { return Tensors{{"conv", Tensor::zeros(DType::f32, {2, 2})}}; }};
  EXPECT_FAILS(program->run(input), "output 'conv' expects shape [1, 4, 5, 7], but Core ML gave [2, 2]");
  behaviour = {.network = network_of(graph)};
  expect_right(*program);
}

TEST_F(CoreMl, E5RunsEveryPathAndReturnsItsStreams) {
  {
    const auto program = compile("ane-e5");
    const int public_runs = counts.public_runs;
    expect_right(*program);
    EXPECT_EQ(counts.public_runs, public_runs);
    const std::vector<Program::Path> paths = program->paths();
    ASSERT_EQ(paths.size(), 4);
    for (const Program::Path& path : paths) {
      ASSERT_TRUE(path.call) << path.name;
      const int before = counts.e5_runs + counts.public_runs;
      path.call();
      EXPECT_EQ(counts.e5_runs + counts.public_runs - before, path.passes);
    }
    expect_right(*program);
  }
  EXPECT_EQ(counts.streams_out, 0);
}

TEST_F(CoreMl, E5CopesWithAnOlderRelease) {
  behaviour.lacks = {"executeForInputFeatures:options:error:", "submitWithCompletionHandler:"};
  const auto program = compile("ane-e5");
  expect_right(*program);
  EXPECT_THAT(program->paths()[2].name, HasSubstr("has no method submitWithCompletionHandler:"));
}

TEST_F(CoreMl, E5IsUnavailableWithTheReason) {
  for (const char* missing : {"_internalEngine", "programLibrary", "streamPool", "takeOut", "_reset",
                              "preloadAndReturnError:", "outputFeatures"}) {
    behaviour.lacks = {missing};
    EXPECT_FAILS(compile("ane-e5"), "ane-e5 is unavailable");
    EXPECT_FAILS(compile("ane-e5"), missing);
    expect_right(*compile("ane"));
  }
  behaviour = {.network = network_of(graph), .e5_changes_types = true};
  EXPECT_FAILS(compile("ane-e5"), "has other types");
  behaviour = {.network = network_of(graph), .e5_drifts = true};
  EXPECT_FAILS(compile("ane-e5"), "differs from the public path's by 0.0");
  behaviour = {.network = network_of(graph), .ignores_backings = true, .e5_runs_nothing = true};
  EXPECT_FAILS(compile("ane-e5"), "differs from the public path's");
}

TEST_F(CoreMl, ListsE5ForBugReports) {
  behaviour.network = [](const Tensors& given) { return Tensors{{"y", given.at("x").as(DType::f32)}}; };
  const std::string report = find_backend("ane-e5").details(true);
  EXPECT_THAT(report, HasSubstr("MLE5ExecutionStream -_executeStream:error:"));
  EXPECT_THAT(report, HasSubstr("outputPorts: MLE5OutputPort"));
}

TEST_F(CoreMl, SwitchingDuringPlaybackLeaksNothingAndCompilesOnce) {
  behaviour.network = network_of(load_model("blazepose")->graph);
  const int objects = counts.live_objects;
  const std::atomic<bool> stalled = false;
  const Server camera(mjpeg_camera({open_source("demo", {})->read()->image(cv::Rect(480, 0, 360, 480))}, stalled));
  {
    Session session({.pose = {.tracking = {.boxes = {{110, 80, 130, 370}}}}}, [] {});
    session.lanes().add({"blazepose", "ane"});
    session.player().open(SourceSpec(camera.url()));
    int after_first_round = 0;
    for (int turn = 0; turn < 200; ++turn) {
      session.lanes().change(0, {"blazepose", std::array{"ane", "cpu", "coreml-gpu", "ane-e5"}[turn % 4]});
      const auto has_switched = [&] {
        const LaneView lane = session.view().lanes[0];
        return !lane.coming && lane.result;
      };
      ASSERT_TRUE(eventually(has_switched)) << session.view().lanes[0].message;
      if (turn == 3) after_first_round = counts.live_objects;
    }
    EXPECT_LE(counts.live_objects, after_first_round + 12) << "a run in progress holds a few";
  }
  EXPECT_EQ(counts.compilations, 1);
  EXPECT_EQ(counts.loads, 3);
  EXPECT_EQ(counts.live_objects, objects);
}

}  // namespace
}  // namespace posescope::test
