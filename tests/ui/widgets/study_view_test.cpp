// Correcting joints and setting a scale, with the mouse.
#include "analysed_clip.h"
#include "base/json.h"
#include "widgets/timeline/curves_panel.h"

namespace posescope::test {
namespace {

class Studying : public AnalysedClip {
 protected:
  void SetUp() override {
    open_clip({{"blazepose", "cpu"}}, 8);
    pause_at(3);
    window->state().select_person(1);
    window->screenshot();
  }

  StudyView* frame() const { return pane(0)->findChild<StudyView*>(); }
  const Keypoint& joint(Joint name, size_t sample = 3) const { return *motion().at(1).at(sample).body->joint(name); }

  /// Both points are in the frame's pixels.
  void drag_from(Point from, Point to) const {
    const auto on_screen = [&](Point pixel) { return frame()->transform().map(to_qt(pixel)).toPoint(); };
    QTest::mousePress(frame(), Qt::LeftButton, {}, on_screen(from));
    QTest::mouseMove(frame(), on_screen(to));
    QTest::mouseRelease(frame(), Qt::LeftButton, {}, on_screen(to));
  }
};

TEST_F(Studying, ADraggedJointStaysThereIsMarkedAndCanBeUndone) {
  const Point found = joint(Joint::left_knee).at, wanted = found + Point(30, 0), next = joint(Joint::left_knee, 4).at;
  const float degrees = angles_at(motion().at(1), 3)[knees];
  drag_from(found, wanted);
  EXPECT_LT(cv::norm(joint(Joint::left_knee).at - wanted), 1);
  EXPECT_EQ(joint(Joint::left_knee, 4).at, next);
  EXPECT_GT(std::abs(angles_at(motion().at(1), 3)[knees] - degrees), 10);

  save("Save as…", home / "saved.jsonl");
  const Outcome table = shell(home, "posescope run saved.jsonl --format csv -o - | grep ',1$' | cut -d , -f 1,7,8");
  EXPECT_EQ(table.out, "3,1,left_knee\n");
  EXPECT_EQ(Json::parse(shell(home, "posescope summary saved.jsonl --json").out)["people"][0]["placed_joints"], 1);

  press(Qt::Key_Z, Qt::ControlModifier);
  EXPECT_EQ(joint(Joint::left_knee).at, found);
  EXPECT_FALSE(joint(Joint::left_knee).placed);
}

TEST_F(Studying, SidesAreExchangedAndAJointIsHiddenFromInToOut) {
  const Motion before = motion();
  player().set_mode({.first = 2, .last = 4});
  ASSERT_TRUE(until([&] { return window->document().range().last == 4; }));
  press(Qt::Key_W, Qt::ShiftModifier);
  window->state().follow_joint("left_wrist");
  press(Qt::Key_U, Qt::ShiftModifier);
  for (size_t sample = 0; sample < 8; ++sample) {
    const bool inside = sample >= 2 && sample <= 4;
    const Pose& found = *before.at(1)[sample].body;
    EXPECT_EQ(joint(Joint::left_knee, sample).at, found.joint(inside ? Joint::right_knee : Joint::left_knee)->at)
        << sample;
    EXPECT_EQ(joint(Joint::left_wrist, sample).score, inside ? 0 : found.joint(Joint::left_wrist)->score) << sample;
  }
}

TEST_F(Studying, ADrawnLineTurnsThePathIntoMetres) {
  window->state().follow_joint("left_hip");
  const auto height = [&] { return find<CurvesPanel>()->measurements().charts[0].curves[0].at(3); };
  const double pixels = 497 - joint(Joint::left_hip).at.y;  // The frame's bottom row is 497.
  EXPECT_NEAR(height(), pixels, 0.01);

  press(Qt::Key_L, Qt::ShiftModifier);
  drag_from({100, 400}, {500, 400});
  QTimer::singleShot(0, window.get(), [&] {
    ASSERT_TRUE(until([&] { return find<QInputDialog>() != nullptr; }));
    find<QInputDialog>()->setTextValue("2");
    find<QInputDialog>()->accept();
  });
  ASSERT_TRUE(until([&] { return window->document().tracks().measuring().scale.has_value(); }));
  EXPECT_NEAR(height(), pixels / 200, 0.01);
}

TEST_F(Studying, AHeightInCentimetresIsAskedForAgainAndACommaIsAPoint) {
  QStringList answers{"178", "1,780", "1,78"};
  QTimer typing;
  QObject::connect(&typing, &QTimer::timeout, [&] {
    auto* dialog = find<QInputDialog>();
    if (dialog == nullptr || !dialog->isVisible()) return;
    dialog->findChild<QLineEdit*>()->selectAll();
    QTest::keyClicks(dialog->findChild<QLineEdit*>(), answers.takeFirst());
    dialog->accept();
  });
  typing.start(1);
  press(Qt::Key_H, Qt::ShiftModifier);
  EXPECT_TRUE(answers.isEmpty());
  EXPECT_EQ(window->document().tracks().measuring().scale.value().metres, 1.78);
}

}  // namespace
}  // namespace posescope::test
