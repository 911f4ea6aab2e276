#include "kinematics/jumps.h"

#include "manikin.h"
#include "support.h"

namespace posescope::test {
namespace {

/// Returns three seconds of someone of 1.7 m, who is so many metres off the ground.
std::vector<Sample> lifted(int fps, const std::function<double(double)>& metres_at) {
  std::vector<Sample> samples;
  for (int frame = 0; frame < 3 * fps; ++frame) {
    const double time = 1.0 * frame / fps;
    samples.emplace_back(Sample{.id = 1, .frame = frame, .time = time})
        .measure(posed({}, {300, static_cast<float>(400 - metres_at(time) * 500 / 1.7)}));
  }
  return samples;
}

double thrown(double time, double takeoff, double flight) {
  return std::max(0.0, 9.81 / 2 * (time - takeoff) * (takeoff + flight - time));
}

TEST(Jumps, HaveTheirFlightAndHeightAtAnyFrameRate) {
  for (const int fps : {25, 30, 240}) {
    for (const double flight : {0.3, 0.5, 0.8}) {
      const auto metres_at = [&](double time) { return thrown(time, 0.61, flight) + thrown(time, 1.85, flight); };
      const std::vector<Jump> jumps = jumps_of(lifted(fps, metres_at));
      ASSERT_EQ(jumps.size(), 2) << fps << " " << flight;
      EXPECT_NEAR(jumps[0].takeoff, 0.61, 0.005);
      EXPECT_NEAR(jumps[1].landing, 1.85 + flight, 0.005);
      EXPECT_NEAR(jumps[0].height(), thrown(flight / 2, 0, flight), 0.01);
    }
  }
}

TEST(Jumps, AreFreeFlightsThatAreSeenWhole) {
  const auto count = [](const std::function<double(double)>& metres_at) {
    return jumps_of(lifted(30, metres_at)).size();
  };
  EXPECT_EQ(count([](double time) { return thrown(time / 2, 0.5, 0.5); }), 0) << "a pull-up, or slow motion";
  EXPECT_EQ(count([](double time) { return 0.2 * std::floor(2 * time); }), 0) << "stairs";
  EXPECT_EQ(count([](double time) { return thrown(time, -0.1, 0.6) + thrown(time, 2.5, 0.6); }), 0) << "cut short";
  EXPECT_EQ(count([](double time) { return std::abs(time - 1) < 0.01 ? 0.4 : 0; }), 0) << "a misplaced frame";
}

}  // namespace
}  // namespace posescope::test
