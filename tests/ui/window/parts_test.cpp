#include <opencv2/core.hpp>

#include "fixture.h"

namespace posescope::test {
namespace {

struct PartsInWindow : Window {
  bool parts_are(const Parts& parts) {
    return until([&] {
      return view.settled && std::ranges::all_of(view.working_lanes(), [&](const LaneView* lane) {
               return lane->result && lane->result->parts == parts;
             });
    });
  }
};

TEST_F(PartsInWindow, SwitchesAddPartsToEveryLaneAndKeepTheCorrections) {
  start(portrait());
  pause_at(4);
  analysed();
  window->document().correct({.kind = Correction::Kind::name, .id = 1, .name = "Ana"});
  for (const Qt::Key key : {Qt::Key_1, Qt::Key_3, Qt::Key_6}) press(key);
  ASSERT_TRUE(parts_are({.world = true, .hands = true, .mask = true}));
  EXPECT_EQ(view.lanes[0].result->people.at(0).left_hand.size(), 21) << "also in Study, whose analysis lacks them";
  EXPECT_EQ(view.lanes[0].result->people.at(0).world.size(), 33);
  action("Lanes")->trigger();
  ASSERT_TRUE(parts_are({.world = true, .hands = true, .mask = true}));
  window->screenshot();
  for (const LaneView& lane : window->shown().lanes) {
    const Detection& person = lane.result->people.at(0);
    EXPECT_EQ(std::tuple(person.left_hand.size(), person.world.size(), person.mask.empty()), std::tuple(21, 33, false));
  }
  EXPECT_THAT(find<LatencyTable>()->accessibleDescription().toStdString(), HasSubstr(" hands "));
  EXPECT_EQ(window->document().tracks().names(), (Names{{1, "Ana"}}));

  auto* world = find<WorldView>();
  const QImage front = world->grab().toImage();
  drag(world, {40, 0});
  EXPECT_NE(world->grab().toImage(), front);
  QTest::mouseDClick(world, Qt::LeftButton);
  QTest::mouseRelease(world, Qt::LeftButton);  // Qt would otherwise count the button as held, in later tests too.
  EXPECT_EQ(world->grab().toImage(), front);

  for (const Qt::Key key : {Qt::Key_1, Qt::Key_3, Qt::Key_4}) press(key);
  ASSERT_TRUE(parts_are({}));
  EXPECT_EQ(view.lanes[0].model->graph.outputs.size(), 3) << "a part that is off is not computed";
  EXPECT_EQ(view.lanes[0].result->ms.hands, 0);
}

TEST_F(PartsInWindow, RecordingsHaveThePartsAndNoPictureThatPrivacyHid) {
  start(portrait(), {{"blazepose", "cpu"}});
  pause_at(0);
  press(Qt::Key_1);
  ASSERT_TRUE(parts_are({.hands = true}));
  window->screenshot();
  press(Qt::Key_R, Qt::ControlModifier);
  pause_at(1);
  press(Qt::Key_V, Qt::ShiftModifier);
  pause_at(2);
  const Points hand = view.lanes[0].result->people.at(0).left_hand;
  press(Qt::Key_P, Qt::ControlModifier);
  press(Qt::Key_V, Qt::ShiftModifier);  // off again, while that frame may still wait to be written
  press(Qt::Key_R, Qt::ControlModifier);
  window.reset();

  const auto grass = [](const cv::Mat& image) { return cv::mean(image(cv::Rect(0, 500, 30, 50)))[1]; };
  EXPECT_LT(grass(read_picture(saved(QStandardPaths::PicturesLocation, ".png"))), 20);
  start(saved(QStandardPaths::MoviesLocation, ".jsonl"), {{"no model", "cpu"}});
  pause_at(0);
  EXPECT_GT(grass(view.frame->image), 40);
  pause_at(1);
  EXPECT_LT(grass(view.frame->image), 20);
  EXPECT_TRUE(action("Hands")->isChecked());
  EXPECT_LT(cv::norm(view.lanes[0].result->people.at(0).left_hand.at(8) - hand.at(8)), 0.01);
}

}  // namespace
}  // namespace posescope::test
