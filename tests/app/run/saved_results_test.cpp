// Excerpts, summaries, conversions and several sources, from a script.
#include <opencv2/imgcodecs.hpp>

#include "base/output_file.h"
#include "command.h"

namespace posescope::test {
namespace {

using testing::ElementsAre;

class SavedResults : public Command {
 protected:
  /// two.mp4 and two.jsonl: twelve frames with two people.
  void make_results() {
    sh("ff -ss 3.1 -i \"$DEMO\" -frames:v 12 -vf scale=884:-2 two.mp4; posescope run two.mp4 -o two.jsonl");
  }

  /// squat.jsonl, with no source. For 5 s, the left knee goes from 180° to 90° and back every 2 s.
  void write_squats(const Json& names = Json::object()) {
    const Json lane{{"model", "m"},
                    {"backend", "b"},
                    {"joints", {"left_hip", "left_knee", "left_ankle", "left_5meta", "left_calc", "right_small_toe"}},
                    {"edges", Json::array()}};
    std::string text = to_text(Json{{"format", "posescope"},
                                    {"version", 1},
                                    {"source", {{"name", "gone.mp4"}, {"width", 320}, {"height", 320}, {"fps", 10}}},
                                    {"lanes", {lane}},
                                    {"names", names}}) +
                       "\n";
    for (int frame = 0; frame <= 50; ++frame) {
      const double bend = M_PI / 4 * (1 - std::cos(M_PI * frame / 10));
      const Json hip{150 - 100 * std::sin(bend), 150 - 100 * std::cos(bend), 1};
      const Json person{
          {"id", 4},
          {"score", 1},
          {"box", {50, 50, 120, 210}},
          {"keypoints", {hip, {150, 150, 1}, {150, 250, 1}, {170, 260, 1}, {140, 261, 1}, {200, 262, 1}}}};
      text += to_text(Json{{"frame", frame}, {"time", frame / 10.0}, {"lane", 0}, {"people", {person}}}) + "\n";
    }
    write_file(folder / "squat.jsonl", text);
  }
};

TEST_F(SavedResults, AnExcerptKeepsTheSourcesNumbersAndTimes) {
  make_results();
  for (const std::string source : {"two.mp4", "two.jsonl"}) {
    const auto lines = poses(source + " --start 0.1 --end 0.2 --person 2");
    ASSERT_EQ(lines.size(), 4) << source;
    for (int frame = 3; const Json& line : std::span(lines).subspan(1)) {
      EXPECT_EQ(line["frame"], frame);
      EXPECT_NEAR(line["time"].get<double>(), frame++ / 30.0, 1e-3);
      ASSERT_EQ(line["people"].size(), 1);
      EXPECT_EQ(line["people"][0]["id"], 2);
    }
    refuses("posescope run --start 5 -o a.csv " + source, "no frames in that period");
  }
  refuses("posescope run two.mp4 --start 0.2 --end 0.1 -o a.csv", "--end");
  refuses("posescope run two.jsonl --person 9 -o a.csv", "nobody has id 9");
  refuses("posescope run two.jsonl -m blazepose -o a.csv", "converted as they are");
  refuses("posescope run two.jsonl -o two.jsonl", "two.jsonl");
  EXPECT_FALSE(fs::exists(folder / "a.csv"));
}

TEST_F(SavedResults, AConvertedFileEqualsTheOneWrittenDirectly) {
  make_results();
  sh("mkdir pictures; ff -i two.mp4 -frames:v 2 pictures/%d.jpg");
  const std::string outputs =
      " --format csv,angles,deeplabcut,coco,openpose -o $to/j -o $to/a -o $to/d -o $to/c -o $to/o";
  for (const std::string source : {"two.mp4", "two.mp4 --zero-lag", "pictures"}) {
    sh("rm -rf direct converted; mkdir direct converted; to=direct; posescope run " + source + outputs);
    sh("posescope run " + source + " -o saved.jsonl; to=converted; posescope run saved.jsonl" + outputs);
    EXPECT_GT(fs::file_size(folder / "direct/j"), 2000);
    EXPECT_EQ(sh("diff -r direct converted"), "") << source;
  }
  EXPECT_EQ(sh("posescope run two.jsonl -o -"), contents(folder / "two.jsonl"));
}

TEST_F(SavedResults, SavedResultsAreDrawnOnTheirSourceOrOnNothing) {
  make_results();
  sh("posescope run two.mp4 -o direct.png; posescope run two.jsonl -o beside.png; mv two.mp4 moved.mp4");
  sh("posescope run two.jsonl --video moved.mp4 -o named.png; cmp direct.png beside.png && cmp direct.png named.png");
  sh("posescope run two.jsonl -o plain.png");
  EXPECT_THAT(last.err, HasSubstr("plain background"));
  EXPECT_LT(cv::mean(cv::imread(folder / "plain.png"))[1], 30);
}

TEST_F(SavedResults, FindTheirSourceFromAnotherFolderAndAfterBothMove) {
  make_video();
  sh("mkdir -p work/takes work/out/deep; mv plain.mp4 work/takes; "
     "posescope run work/takes/plain.mp4 -o work/out/a.jsonl -o direct.png; mv work moved; "
     "posescope run moved/out/a.jsonl -o moved/out/deep/b.jsonl; posescope run moved/out/deep/b.jsonl -o again.png");
  sh("cmp direct.png again.png");
  EXPECT_EQ(lines_of(contents(folder / "moved/out/deep/b.jsonl"))[0]["source"]["path"], "../../takes/plain.mp4");
}

TEST_F(SavedResults, AreNeverDrawnOnAnotherTakeOrATrimmedCopy) {
  make_video();
  sh("posescope run plain.mp4 -o a.jsonl -o direct.csv; mv plain.mp4 first.mp4");
  for (const auto& [edit, cause] :
       {std::pair{"-vf hflip", "begins with another picture"}, {"-frames:v 5", "it has 5 frames, and theirs had 6"}}) {
    sh(fmt::format("ff -i first.mp4 {} plain.mp4", edit));
    refuses("posescope run a.jsonl -o a.png", cause);
    refuses("posescope run a.jsonl --video plain.mp4 -o a.png", cause);
    sh("[ ! -e a.png ] && posescope run a.jsonl -o again.csv && cmp direct.csv again.csv");
  }
}

TEST_F(SavedResults, TakeACopyOfTheSameSizeOnlyIfItIsNamed) {
  make_video();
  sh("posescope run plain.mp4 -o a.jsonl; mv plain.mp4 first.mp4; ff -i first.mp4 -crf 28 plain.mp4");
  refuses("posescope run a.jsonl -o a.png", "its contents have changed");
  sh("posescope run a.jsonl --video plain.mp4 -o a.png");
}

TEST_F(SavedResults, ALevelOfTheThumbnailMustFitItsByte) {
  make_picture();
  sh("posescope run plain.png -o a.jsonl");
  for (const std::string level : {"256", "1e100"}) {
    std::string text = contents(folder / "a.jsonl");
    write_file(folder / "b.jsonl", text.insert(text.find('[', text.find("thumbnail")) + 1, level + ","));
    refuses("posescope summary b.jsonl", "thumbnail must be a whole number from 0 to 255");
  }
}

TEST_F(SavedResults, OneBadSourceDoesNotStopTheRest) {
  make_video();
  sh("cp plain.mp4 'day 2.take.mov'; echo nothing >bad.mp4");
  sh("posescope run plain.mp4 bad.mp4 gone.mp4 'day 2.take.mov' -o '{name}.csv'", 2);
  EXPECT_THAT(last.err, testing::AllOf(HasSubstr("bad.mp4: "), HasSubstr("gone.mp4: "), HasSubstr("2 of 4")));
  EXPECT_EQ(sh("ls *.csv"), "day 2.take.csv\nplain.csv\n");
  EXPECT_EQ(sh("sed 's/day 2.take.mov/plain.mp4/' day*.csv"), sh("posescope run plain.mp4 -o - --format csv"));
  refuses("posescope run plain.mp4 bad.mp4 -o all.csv", "{name}");
  refuses("mkdir b; cp plain.mp4 b; posescope run plain.mp4 b/plain.mp4 -o '{name}.json'", "an output of its own");
}

TEST_F(SavedResults, SummaryGivesEachAnglesExtentAndTheRepetitions) {
  write_squats();
  const Json people = Json::parse(sh("posescope summary squat.jsonl --json"))["people"];
  ASSERT_EQ(people.size(), 1);
  EXPECT_EQ(people[0]["id"], 4);
  EXPECT_EQ(people[0]["frames"], 51);
  ASSERT_EQ(people[0]["angles"].size(), 1);
  for (const auto& [key, degrees] : {std::pair("min", 90), {"max", 180}, {"range", 90}})
    EXPECT_EQ(people[0]["angles"]["left_knee"][key], degrees);
  ASSERT_EQ(people[0]["reps"].size(), 3);
  for (double start = 0; const Json& one : people[0]["reps"]) {
    EXPECT_NEAR(one["start"].get<double>(), start, 0.25);
    EXPECT_NEAR(one["end"].get<double>(), std::min(5.0, start + 2), 0.25);
    EXPECT_EQ(one["unfinished"], start == 4);
    start += 2;
  }
  EXPECT_THAT(sh("posescope summary squat.jsonl"), HasSubstr("2 repetitions of the left knee, and 1 unfinished"));
  EXPECT_THAT(sh("posescope summary squat.jsonl --start 2 --end 4.1"), HasSubstr("1 repetition of the left knee\n"));
  refuses("posescope summary squat.jsonl --person 1", "nobody has id 1");
  refuses("posescope summary \"$DEMO\"", "posescope run");
}

TEST_F(SavedResults, SummaryNumbersOnlyTheWholeRepetitions) {
  write_squats();
  // From the bottom of the first squat on, only the second is whole.
  const std::string text = sh("posescope summary squat.jsonl --start 1");
  EXPECT_THAT(text, HasSubstr("1 repetition of the left knee, and 2 unfinished"));
  EXPECT_THAT(text, testing::AllOf(testing::ContainsRegex("\\| 1 +\\| 2\\."), testing::Not(HasSubstr("\n| 2 "))));
}

TEST_F(SavedResults, TheUserChoosesWhatIsCounted) {
  write_squats();
  EXPECT_THAT(sh("posescope summary squat.jsonl --count left_knee"), HasSubstr("2 repetitions of the left knee"));
  EXPECT_THAT(sh("posescope summary squat.jsonl --count right_elbow"), HasSubstr("no repetitions"));
  EXPECT_THAT(sh("posescope run squat.jsonl --count none -o b.jsonl; posescope summary b.jsonl"),
              HasSubstr("no repetitions"));
  refuses("posescope summary squat.jsonl --count knee", "choose from left_elbow");
}

TEST_F(SavedResults, SummaryMakesOneTableOfManyFiles) {
  write_squats({{"4", "Zoë"}});
  fs::rename(folder / "squat.jsonl", folder / "=é.jsonl");
  write_squats();
  const std::string table = sh("posescope summary =é.jsonl squat.jsonl --csv");
  const std::vector<std::string> rows = split(table, '\n');
  ASSERT_GE(rows.size(), 3);
  EXPECT_THAT(rows[0], testing::StartsWith("\xEF\xBB\xBF"
                                           "file,person,name,frames,start,end,placed_joints,reps,unfinished_reps,"));
  EXPECT_THAT(rows[1], testing::StartsWith("'=é.jsonl,4,Zoë,51,0.0,5.0,0,2,1,left_knee,"));
  EXPECT_THAT(rows[2], testing::StartsWith("squat.jsonl,4,,51,"));
  EXPECT_EQ(std::ranges::count(rows[0], ','), std::ranges::count(rows[2], ','));
  EXPECT_EQ(sh("posescope summary =é.jsonl missing.jsonl squat.jsonl --csv 2>errors || echo $?"), table + "2\n");
  EXPECT_THAT(sh("cat errors"), HasSubstr("missing.jsonl"));
}

TEST_F(SavedResults, ALineTurnsAPathIntoMetres) {
  // The hip swings on a thigh of 100 pixels, or half a metre, and at most by π²/4 radians a second.
  write_squats();
  const std::string scale = " --scale 150,150,150,250,0.5";
  const Json hip = Json::parse(
      sh("posescope summary squat.jsonl --json --start 1 --end 2.05" + scale))["people"][0]["paths"]["left_hip"];
  EXPECT_EQ(hip["time"], 1);
  EXPECT_NEAR(hip["rise"].get<double>(), 0.5, 1e-3);
  EXPECT_NEAR(hip["distance"].get<double>(), std::sqrt(0.5), 1e-3);
  EXPECT_NEAR(hip["length"].get<double>(), M_PI / 4, 0.005);
  EXPECT_NEAR(hip["top_speed"].get<double>(), M_PI * M_PI / 8, 0.04);

  const std::string first_rows = " --format motion -o m.csv; sed -n '1p;3p' m.csv",
                    heading = "frame,time,person,joint,x,y,speed,unit\n";
  EXPECT_EQ(sh("posescope run squat.jsonl" + first_rows), heading + "0,0.000000,4,left_knee,150.00,169.00,0.00,px\n");
  EXPECT_EQ(sh("posescope run squat.jsonl -o b.jsonl" + scale + "; posescope run b.jsonl" + first_rows),
            heading + "0,0.000000,4,left_knee,0.7500,0.8450,0.0000,m\n");
  refuses("posescope summary squat.jsonl --height 1.7", "never seen from head to foot");
  refuses("posescope summary squat.jsonl --scale 1,1,1,1,2", "two different points");
  refuses("posescope run squat.jsonl --trail tail -o a.pdf", "no joint 'tail'");
}

TEST_F(SavedResults, ANameStaysText) {
  write_squats({{"4", "=1+1, \"Zoë\""}});
  for (const std::string format : {"csv", "angles", "deeplabcut"})
    EXPECT_THAT(sh("posescope run squat.jsonl -o - --format " + format), HasSubstr(",\"'=1+1, \"\"Zoë\"\"\""));
  EXPECT_EQ(Json::parse(sh("posescope summary squat.jsonl --json"))["people"][0]["name"], "=1+1, \"Zoë\"");
}

TEST_F(SavedResults, OpenPoseGetsTheFeetUnderAnyModelsNames) {
  write_squats();
  const auto joints = Json::parse(sh(
      "posescope run squat.jsonl --format openpose -o o; cat o/*000_keypoints.json"))["people"][0]["pose_keypoints_2d"]
                          .get<std::vector<double>>();
  // In BODY_25, 19 to 21 are the left big toe, small toe and heel, and 22 to 24 the right ones.
  constexpr std::ptrdiff_t first = 19;
  EXPECT_THAT(std::vector(joints.begin() + 3 * first, joints.end()),
              ElementsAre(0, 0, 0, 170, 260, 1, 140, 261, 1, 0, 0, 0, 200, 262, 1, 0, 0, 0));
}

TEST_F(SavedResults, AFigureHasAPageForEachPerson) {
  make_results();
  EXPECT_EQ(sh("posescope run two.jsonl -o a.pdf; pdfinfo a.pdf | grep -o 'Pages:.*' | tr -s ' '"), "Pages: 2\n");
  write_squats({{"4", "<b>Ana"}});
  EXPECT_THAT(sh("posescope run squat.jsonl -o a.pdf; pdftotext -layout a.pdf - | tr -d ' \\t'"),
              testing::AllOf(HasSubstr("<b>Ana"), HasSubstr("2repetitions"), HasSubstr("Knee90.0180.090.0")));
  sh("posescope run squat.jsonl --format figure -o a.png");
  EXPECT_GT(cv::imread(folder / "a.png").cols, 2000);
}

TEST_F(SavedResults, TheCursorRunsAlongTheCurveUnderAVideo) {
  make_results();
  sh("posescope run two.mp4 --format curves -o a.mp4; posescope run two.jsonl --format curves -o b.mp4");
  EXPECT_EQ(sh("ff -i a.mp4 -f md5 -"), sh("ff -i b.mp4 -f md5 -"));
  sh("ff -i a.mp4 -vf crop=iw:ih-498:0:498 %d.png");
  std::vector<int> places;
  for (const int frame : {2, 6, 10}) {
    cv::Mat columns;
    cv::reduce(cv::imread(folder / fmt::format("{}.png", frame), cv::IMREAD_GRAYSCALE), columns, 0, cv::REDUCE_AVG);
    cv::Point brightest;
    cv::minMaxLoc(columns, nullptr, nullptr, nullptr, &brightest);
    places.push_back(brightest.x);
  }
  EXPECT_GT(places[1] - places[0], 250) << "four of eleven steps, across most of 884 pixels";
  EXPECT_NEAR(places[2] - places[1], places[1] - places[0], 3);
}

TEST_F(SavedResults, ARemuxGetsEveryFrameAndASlowedCopyIsRefused) {
  make_results();
  sh("ff -i two.mp4 -c copy two.mkv; ff -itsscale 2 -i two.mp4 -c copy slow.mp4");
  sh("mkdir a b; posescope run two.jsonl -o a/%d.png; posescope run two.jsonl --video two.mkv -o b/%d.png; diff -r a "
     "b");
  refuses("posescope run two.jsonl --video slow.mp4 -o c.mp4", "it plays at 15");
}

TEST_F(SavedResults, AStoredHeightStaysWithItsPerson) {
  make_results();
  sh("posescope run two.mp4 --height 1.8 -o tall.jsonl");
  const Json everybody = Json::parse(sh("posescope summary tall.jsonl --json"))["people"];
  for (const Json& person : everybody)
    EXPECT_EQ(Json::parse(sh("posescope summary tall.jsonl --json --person " + person["id"].dump()))["people"][0],
              person);
  EXPECT_EQ(everybody.size(), 2);
}

TEST_F(SavedResults, MetresHoldAfterAChangeOfSize) {
  write_squats();
  std::string text;
  for (Json line : lines_of(contents(folder / "squat.jsonl"))) {
    const int frame = line.value("frame", 0);
    if (frame >= 20) {
      line.update({{"width", 640}, {"height", frame >= 40 ? 480 : 640}});
      line["people"][0]["id"] = frame / 20;
      for (Json& joint : line["people"][0]["keypoints"])
        joint = {2 * joint[0].get<double>(), 2 * joint[1].get<double>(), 1};
    }
    text += line.dump() + "\n";
  }
  write_file(folder / "grown.jsonl", text);
  const Json people = Json::parse(sh("posescope summary grown.jsonl --json --scale 0,0,0,100,1"))["people"];
  // The hip goes a quarter of a circle of 1 m, and all but the last step of the way back.
  for (const int person : {0, 2}) EXPECT_NEAR(people[person]["paths"]["left_hip"]["length"], 3.1, 0.01) << person;
  EXPECT_TRUE(people[1]["paths"].empty()) << "a frame of another shape is another view";
}

TEST_F(SavedResults, AVideosRowsNameIt) {
  write_squats();
  for (const std::string format : {"csv", "angles"})
    EXPECT_THAT(sh("posescope run squat.jsonl -o - --format " + format), HasSubstr("\n0,0.000000,gone.mp4,0,"));
}

}  // namespace
}  // namespace posescope::test
