#include "fixture.h"
#include "models/default_model.h"
#include "pretend_hub.h"

namespace posescope::test {
namespace {

class Offering : public Window {
 protected:
  /// Every reading of this clock is a microsecond later, so the machine seems fast whatever it is.
  static SessionOptions on_a_fast_machine() {
    SessionOptions options;
    options.engine.clock = [ticks = std::make_shared<std::atomic<int64_t>>()] {
      return 1e-6 * static_cast<double>(++*ticks);
    };
    return options;
  }

  /// Steps through the clip until the machine's speed is known.
  void start_and_time() {
    start("demo", {}, on_a_fast_machine(), true);
    for (int64_t frame = 0; view.lanes.empty() || view.lanes[0].latency.samples().size() < 30; ++frame) pause_at(frame);
  }

  ModelOffer* offer() const { return window->findChild<ModelOffer*>(); }
  std::string text() const { return offer()->findChild<QLabel*>()->text().toStdString(); }
  void press(const char* button) const { QTest::mouseClick(offer()->findChild<QPushButton*>(button), Qt::LeftButton); }

  void ask() {
    start("demo", {{"blazepose", "cpu"}, {"blazepose", "cpu"}}, on_a_fast_machine(), true);
    pause_at(0);
    QTest::mouseClick(pane(0)->findChild<QToolButton*>("Advice"), Qt::LeftButton);
    ASSERT_TRUE(offer()->isVisible());
  }

  bool all_lanes_run(const std::string& model) {
    return until([&] {
      return std::ranges::all_of(view.lanes, [&](const LaneView& lane) { return lane.info.model == model; });
    });
  }
};

TEST_F(Offering, TheOfferComesByItselfOnlyOnce) {
  start_and_time();
  EXPECT_TRUE(offer()->isVisible());
  EXPECT_THAT(text(), testing::AllOf(HasSubstr("RTMPose-m"), HasSubstr("74 MB")));
  press("Refuse");
  view = {};
  start_and_time();
  EXPECT_FALSE(offer()->isVisible());
}

TEST_F(Offering, AcceptingSwitchesTheLanesAndTheDefault) {
  const PretendHub hub(known_published);
  ask();
  press("Accept");
  EXPECT_TRUE(all_lanes_run("rtmpose-m"));
  EXPECT_FALSE(offer()->isVisible());
  EXPECT_EQ(default_model(), "rtmpose-m");

  window.reset();
  use_model(built_in_model, ignore_progress);
  EXPECT_THAT(load_settings().lanes, testing::ElementsAre(LaneSpec{"blazepose", "cpu"}, LaneSpec{"blazepose", "cpu"}));
}

TEST_F(Offering, AModelThatFailsItsProofChangesNothing) {
  const PretendHub hub(tiny_published);
  ask();
  press("Accept");
  ASSERT_TRUE(until([&] { return text().find("misses the person") != std::string::npos; }));
  EXPECT_TRUE(all_lanes_run("blazepose"));
  EXPECT_EQ(default_model(), built_in_model);
}

}  // namespace
}  // namespace posescope::test
