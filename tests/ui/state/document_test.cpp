#include <QMessageBox>
#include <QProgressDialog>

#include "analysed_clip.h"

namespace posescope::test {
namespace {

using OpenDocument = AnalysedClip;

TEST_F(OpenDocument, IdsAndAnglesEqualTheExportsAfterAnySeekOrLoop) {
  open_clip({{"blazepose", "cpu"}, {"blazepose", "ane-sim"}});
  ASSERT_GE(motion().size(), 2);
  save("Export…", home / "angles.csv", "ngles");
  auto exported = angle_rows(contents(home / "angles.csv"));
  EXPECT_EQ(exported, angle_rows(shell(home, "posescope run clip.mp4 -o - --format angles").out));

  Random random;
  const auto expect_as_exported = [&] {
    window->screenshot();
    const Result& shown = *window->shown().lanes[0].result;
    std::set<std::string> rows;
    for (const Detection& person : shown.people) rows.insert(row_of(person.id.value(), angles_of(person)));
    EXPECT_EQ(rows, exported[shown.frame.index]) << "frame " << shown.frame.index;
    const int id = window->document().person().value();
    if (has_id(shown.people, id)) {
      EXPECT_THAT(exported[shown.frame.index], testing::Contains(row_of(id, find<CurvesPanel>()->angles_now())));
    }
  };
  for (int turn = 0; turn < 24; ++turn) {
    const int64_t frame = random.between(0, 29);
    click_at(frame);
    ASSERT_TRUE(at(frame));
    expect_as_exported();
    press(Qt::Key_P);
    if (turn % 4 != 0) continue;
    player().seek(27);
    ASSERT_TRUE(at(27));
    press(Qt::Key_Space);
    ASSERT_TRUE(until([&] { return view.lanes[0].result->frame.index < 27; })) << "it loops";
    expect_as_exported();
    press(Qt::Key_Space);
  }
}

TEST_F(OpenDocument, TheAnalysisStaysOutOfTheLanesFigures) {
  open_clip();
  EXPECT_EQ(window->document().status().frames, 30);
  EXPECT_LE(std::ssize(view.lanes[0].latency.samples()), view.delivered);
}

TEST_F(OpenDocument, CorrectionsAreSavedBesideTheOriginalAndOpenAgain) {
  open_clip();
  save("Save results…");
  const std::string original = contents(home / "clip.jsonl");
  window->open(SourceSpec(home / "clip.jsonl"));
  ASSERT_TRUE(until([&] { return view.player.result_overlay != nullptr; }));
  pause_at(12);
  analysed();
  const Motion before = motion();
  const auto knee = [](const Motion& all, int id, int64_t frame) { return angles_at(all.at(id), frame)[knees]; };

  press(Qt::Key_P);
  ASSERT_EQ(window->document().person(), 1);
  answer(Qt::Key_N, "Ana");
  answer(Qt::Key_W);
  EXPECT_EQ(knee(motion(), 1, 11), knee(before, 1, 11));
  EXPECT_EQ(knee(motion(), 1, 12), knee(before, 2, 12));
  answer(Qt::Key_U);
  EXPECT_FALSE(motion().contains(2));
  press(Qt::Key_Delete);
  EXPECT_FALSE(motion().contains(1));
  for (int turn = 0; turn < 2; ++turn) press(Qt::Key_Z, Qt::ControlModifier);
  EXPECT_EQ(motion().size(), before.size());

  save("Save results…");
  EXPECT_EQ(contents(home / "clip.jsonl"), original);
  start(home / "clip-corrected.jsonl");
  pause_at(0);
  analysed();
  EXPECT_EQ(window->document().tracks().names(), (Names{{1, "Ana"}}));
  EXPECT_EQ(knee(motion(), 1, 11), knee(before, 1, 11));
  EXPECT_EQ(knee(motion(), 1, 12), knee(before, 2, 12));
}

TEST_F(OpenDocument, UnsavedCorrectionsAreNotDroppedUnasked) {
  open_clip();
  press(Qt::Key_P);
  answer(Qt::Key_N, "Ana");
  QTimer::singleShot(0, window.get(), [&] { find<QMessageBox>()->button(QMessageBox::Cancel)->click(); });
  EXPECT_FALSE(window->close());
  ASSERT_TRUE(until([&] { return find<QMessageBox>() == nullptr; }));

  window->open("demo");
  ASSERT_TRUE(until([&] { return find<QMessageBox>() != nullptr; }));
  find<QMessageBox>()->button(QMessageBox::Save)->click();
  save_as([] { QApplication::processEvents(); }, {});
  ASSERT_TRUE(until([&] { return fs::exists(home / "clip-corrected.jsonl") && find<QProgressDialog>() == nullptr; }));
  EXPECT_THAT(shell(home, "posescope summary clip-corrected.jsonl").out, HasSubstr("\"Ana\": 30 frames"));
}

}  // namespace
}  // namespace posescope::test
