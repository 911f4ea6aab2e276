#include "kinematics/speed.h"

#include "manikin.h"
#include "support.h"

namespace posescope::test {
namespace {

/// Returns three seconds of someone who is at `place(time)`, filmed at one rate and filled up to another.
std::vector<Sample> filmed(int fps, int filled_to, const std::function<float(double)>& place) {
  std::vector<Sample> samples;
  for (int frame = 0; frame < 3 * filled_to; ++frame) {
    const auto shown = [&](int index) { return index * fps / filled_to; };
    samples
        .emplace_back(Sample{.id = 1,
                             .frame = frame,
                             .time = 1.0 * frame / filled_to,
                             .repeated = frame > 0 && shown(frame) == shown(frame - 1)})
        .measure(posed({}, {place(1.0 * shown(frame) / fps), 400}));
  }
  return samples;
}

double top_speed(const std::vector<Sample>& samples) { return std::ranges::max(speeds_of(samples, 0)); }

float swing_at(double time) { return static_cast<float>(200 * std::sin(2 * M_PI * time)); }
constexpr double swing_speed = 400 * M_PI;

TEST(Speed, IsTheSameWithRepeatedFrames) {
  for (const auto& [fps, filled_to] : {std::pair{30, 30}, {30, 60}, {25, 30}, {24, 60}, {30, 120}})
    EXPECT_NEAR(top_speed(filmed(fps, filled_to, swing_at)), swing_speed, 0.05 * swing_speed)
        << fps << " " << filled_to;
}

TEST(Speed, NoMisplacedFrameSetsTheTop) {
  for (const int bad : {0, 1, 2, 7, 14, 15, 30, 88, 89}) {
    for (const float off : {-300.0F, -60.0F, 60.0F, 300.0F}) {
      const auto place = [&](double time) { return swing_at(time) + (std::lround(30 * time) == bad ? off : 0); };
      EXPECT_NEAR(top_speed(filmed(30, 30, place)), swing_speed, 0.05 * swing_speed) << bad << " " << off;
    }
  }
}

TEST(Speed, AThrowKeepsItsPeak) {
  // The hand goes 300 pixels in a quarter of a second.
  const auto place = [](double time) {
    return static_cast<float>(150 * -std::cos(M_PI * std::clamp(4 * (time - 1), 0.0, 1.0)));
  };
  for (const int fps : {30, 60, 240})
    EXPECT_NEAR(top_speed(filmed(fps, fps, place)), 600 * M_PI, 0.05 * 600 * M_PI) << fps;
}

}  // namespace
}  // namespace posescope::test
