#include "fixture.h"

namespace posescope::test {
namespace {

using Figures = Window;

TEST_F(Figures, ASimulatedLaneHasNoSpeedUp) {
  start(portrait(), {{"blazepose", "cpu"}, {"blazepose", "ane-sim"}, {"blazepose", "cpu"}});
  for (int frame = 0; frame < 5; ++frame) pause_at(frame);
  const QStringList lines = find<LatencyTable>()->accessibleDescription().split('\n');
  EXPECT_THAT(lines[lines.size() - 2].toStdString(), HasSubstr("speed-up –"));
  EXPECT_THAT(lines.back().toStdString(), testing::ContainsRegex("speed-up ([0-9]|same)"));
}

TEST_F(Figures, APauseIsNoPartOfTheTimeToPaint) {
  const auto waited = std::make_shared<std::atomic<double>>(0);
  start(portrait(), {{"blazepose", "cpu"}}, {.engine = {.clock = [waited] { return steady_seconds() + *waited; }}});
  pause_at(1);
  *waited = 22;
  window->session().lanes().add({"blazepose", "cpu"});
  ASSERT_TRUE(at(1));
  EXPECT_EQ(pane(1)->paint_delay_ms(), 0);
  window->session().player().set_playing(true);
  EXPECT_TRUE(until([&] { return pane(1)->paint_delay_ms() > 0; }));
}

}  // namespace
}  // namespace posescope::test
