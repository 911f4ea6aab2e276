// Runs that are stopped on their way.
#include "command.h"

namespace posescope::test {
namespace {

using testing::Not;

struct Unfinished : Command {
  /// Sends the signal once a.jsonl has some frames.
  void stop_with(const std::string& signal, const std::string& run, int status) {
    sh("ff -i \"$DEMO\" -frames:v 20 -vf scale=442:-2 short.mp4; ff -stream_loop 999 -i short.mp4 -c copy long.mp4; "
       "set -m; " +
           run + " & until [ -s a.jsonl ] && [ $(wc -l < a.jsonl) -gt 5 ]; do sleep 0.02; done; kill -" + signal +
           " $!; wait $!",
       status);
  }
};

TEST_F(Unfinished, AKilledRunsResultsSaySoAndSoDoTheirCopies) {
  for (const std::string output : {"a.jsonl", "- > a.jsonl"}) {
    stop_with("KILL", "rm -f a.jsonl; posescope run long.mp4 --causal -o " + output, 137);
    sh("posescope run a.jsonl -o copy.jsonl");
    for (const std::string file : {"a.jsonl", "copy.jsonl"}) {
      sh("posescope summary " + file);
      EXPECT_THAT(last.err, testing::AnyOf(HasSubstr("is unfinished"), HasSubstr("cut short"))) << output;
    }
  }
}

TEST_F(Unfinished, AWholeRunIsFinishedHoweverItWasWritten) {
  sh("posescope run demo --frames 2 -o a.jsonl; posescope run a.jsonl -o - > b.jsonl; "
     "posescope run a.jsonl -o - | cat > c.jsonl; posescope run a.jsonl -o - >> d.jsonl");
  EXPECT_EQ(lines_of(contents(folder / "b.jsonl"))[0]["finished"], true);
  sh("posescope summary a.jsonl b.jsonl c.jsonl d.jsonl");
  EXPECT_THAT(last.err, Not(HasSubstr("warning")));
}

TEST_F(Unfinished, CtrlCKeepsWhatTheOutputsThatLookAheadHave) {
  stop_with(
      "INT",
      "posescope run long.mp4 --causal -o a.jsonl -o m.csv -o s.csv -o c.mp4 --format jsonl,motion,summary,curves", 2);
  for (const std::string name : {"m.partial.csv", "s.partial.csv", "c.partial.mp4"}) {
    EXPECT_THAT(last.err, HasSubstr(name));
    EXPECT_TRUE(fs::exists(folder / name));
  }
  sh("posescope summary a.partial.jsonl");
  EXPECT_THAT(last.err, HasSubstr("is unfinished"));
}

}  // namespace
}  // namespace posescope::test
