#include "backends/openvino/openvino.h"
#include "command.h"

namespace posescope::test {
namespace {

using testing::AllOf;
using BenchCommand = Command;

TEST_F(BenchCommand, BenchAndValidatePrintTheirJson) {
  const Json lanes = Json::parse(
      sh("posescope bench --frames 3 -b cpu,ane-sim --threads 1 --json --layers --fps 200 --samples s.csv"))["lanes"];
  for (const char* key :
       {"/0/load_ms", "/0/threads", "/0/network_ms/p50", "/1/network_ms/p99", "/1/frame_ms/p95", "/0/layers/0/gflops"})
    EXPECT_GT(lanes.at(Json::json_pointer(key)), 0) << key;
  EXPECT_THAT(lanes[1]["caveat"], HasSubstr("simulated"));
  EXPECT_EQ(split(contents(folder / "s.csv"), '\n').size(), 8);
  EXPECT_THAT(sh("posescope bench --frames 1 -b ane-sim"), HasSubstr("not the Neural Engine's speed"));

  const Json report = Json::parse(sh("posescope validate --frames 2 -b cpu,ane-sim --json"));
  EXPECT_EQ(report["verdict"], "warn");
  EXPECT_GT(report["keypoint_px"], 0);
  EXPECT_GT(report["layers"].size(), 50);
  EXPECT_THAT(sh("posescope validate --frames 1 -b cpu,ane-sim --warn 1e-3", 1), HasSubstr("verdict:   fail"));
}

TEST_F(BenchCommand, TheProfileLeadsWithWhereTheTimeGoes) {
  EXPECT_THAT(sh("posescope bench --frames 1 --layers | tr -d '\\n'"),
              testing::ContainsRegex("million parameters.*MB.*The slowest layers.*Each kind of operator.*All layers"));
  const Json lane = Json::parse(sh("posescope bench --frames 1 --layers --json"))["lanes"][0];
  double share = 0, before = 1;
  size_t layers = 0;
  for (const Json& kind : lane["operators"]) {
    EXPECT_LE(kind["share"], before);
    share += before = kind["share"];
    layers += kind["layers"].get<size_t>();
  }
  EXPECT_NEAR(share, 1, 0.002);
  EXPECT_EQ(layers, lane["layers"].size());
}

TEST_F(BenchCommand, BenchAndValidateFailPastALimit) {
  sh("posescope bench --frames 2 --budget 1e6");
  const Json report =
      Json::parse(sh("posescope bench --frames 2 --budget 0.001 --json --samples s.csv && test -s s.csv", 1));
  EXPECT_THAT(report["failures"].dump(), HasSubstr("blazepose on cpu: its p95 frame time"));
  EXPECT_TRUE(fs::exists(folder / "s.csv"));
  const std::string validate = "posescope validate --frames 1 --no-layers -b cpu,ane-sim --max-error ";
  sh(validate + "0.5");
  sh(validate + "1e-6", 1);
}

TEST_F(BenchCommand, ReducedPrecisionSaysHowMuchItCovers) {
  if (!std::ranges::find(all_backends(), "cpu-int8", &Backend::name)->unavailable_reason().empty())
    GTEST_SKIP() << "this processor has no int8 kernels";
  const std::string nothing = "0% of the work is in reduced precision";
  EXPECT_THAT(sh("posescope bench --frames 1 -b cpu-int8"), HasSubstr(nothing));
  EXPECT_THAT(
      sh("posescope validate --frames 1 --no-layers -b cpu,cpu-int8", 1),
      AllOf(HasSubstr("cpu-int8: " + nothing), HasSubstr("fail (nothing of this model runs in cpu-int8's precision")));
  EXPECT_EQ(Json::parse(sh("posescope validate --frames 1 --json -b cpu,cpu-int8", 1))["reduced_share"]["cpu-int8"], 0);
  const Json lanes = poses("demo --frames 1 -b cpu,cpu-int8")[0]["lanes"];
  EXPECT_THAT(last.err, HasSubstr(nothing));
  EXPECT_FALSE(lanes[0].contains("caveat"));
  EXPECT_THAT(lanes[1]["caveat"], HasSubstr(nothing));
}

}  // namespace
}  // namespace posescope::test
