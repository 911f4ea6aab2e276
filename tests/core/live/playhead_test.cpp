#include "live/playhead.h"

#include "support.h"

namespace posescope::test {
namespace {

using testing::FieldsAre;

Playhead showing(int64_t frame) {
  Playhead playhead;
  playhead.move();
  playhead.arrive(frame);
  return playhead;
}

TEST(Playhead, SeeksOnlyIfItMustAndCutsOnlyAtALongJump) {
  EXPECT_THAT(Playhead().move(), FieldsAre(0, false, false));
  EXPECT_THAT(showing(50).move(), FieldsAre(std::nullopt, false, false));
  for (const auto& [frame, seeks, cuts] :
       {std::tuple{51, false, false}, {50, true, false}, {47, true, false}, {46, true, true}, {54, true, true}}) {
    Playhead playhead = showing(50);
    playhead.request(frame);
    EXPECT_THAT(playhead.move(), FieldsAre(frame, seeks, cuts));
  }
}

TEST(Playhead, KeepsARequestThatComesDuringARead) {
  Playhead playhead = showing(50);
  playhead.request(49);
  playhead.move();
  EXPECT_EQ(playhead.aim(), 49);
  playhead.request(48);
  playhead.arrive(49);
  EXPECT_EQ(playhead.aim(), 48);
  EXPECT_EQ(playhead.move().requested, 48);
  playhead.request(7);
  playhead.run_out(100, true);
  EXPECT_EQ(playhead.move().requested, 7);
}

TEST(Playhead, LoopsWhilePlayingAndStopsAtTheLastFrameWhilePaused) {
  Playhead playhead = showing(1);
  playhead.move();
  playhead.run_out(2, true);
  EXPECT_THAT(playhead.move(), FieldsAre(0, true, true)) << "a loop is a cut, however short the clip";
  playhead.arrive(0);
  playhead.request(90);
  playhead.move();
  playhead.run_out(80, false);
  EXPECT_EQ(playhead.move().requested, 79);
}

TEST(Pacer, KeepsTimeAndPlaysOnFromWhereItFellBehind) {
  Pacer pacer;
  EXPECT_EQ(pacer.delay(5, 100), 0);
  EXPECT_EQ(pacer.delay(6, 100.25), 0.75);
  EXPECT_EQ(pacer.delay(7, 102.25), 0);
  EXPECT_EQ(pacer.delay(8, 102.5), 0.5) << "a little lateness is made up for";
  EXPECT_EQ(pacer.delay(9, 110), 0);
  EXPECT_EQ(pacer.delay(10, 110), 0);
  EXPECT_EQ(pacer.delay(11, 110), 1);
}

}  // namespace
}  // namespace posescope::test
