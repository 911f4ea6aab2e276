// What users stored with earlier releases. Each folder of tests/data/releases holds what that commit's own program
// wrote.
#include <QSettings>

#include "analysed_clip.h"
#include "base/json.h"
#include "base/text.h"

namespace posescope::test {
namespace {

struct Release : AnalysedClip {
  static fs::path stored(const char* commit, const char* file) {
    return tests_folder() / "data/releases" / commit / file;
  }

  void open_with_settings_of(const char* commit) {
    const fs::path place = QSettings().fileName().toStdString();
    fs::create_directories(place.parent_path());
    fs::copy_file(stored(commit, "settings.conf"), place);
    window = std::make_unique<MainWindow>(SessionOptions(), load_settings(), true);
  }

  /// Every value of the file that is being replayed must be in its export.
  void expect_whole_export(const fs::path& results) {
    window->exporter().export_to({{home / "again.jsonl", "jsonl"}});
    ASSERT_TRUE(until([&] { return find<QProgressDialog>() == nullptr; }));
    const std::vector<std::string> before = split(contents(results), '\n'),
                                   after = split(contents(home / "again.jsonl"), '\n');
    for (size_t line = 0; !before.at(line).empty(); ++line) {
      const Json old_values = Json::parse(before[line]).flatten(), values = Json::parse(after.at(line)).flatten();
      for (const auto& item : old_values.items())
        EXPECT_EQ(values.value(item.key(), Json()), item.value()) << item.key();
    }
  }
};

TEST_F(Release, SettingsOpenWhole) {
  open_with_settings_of("6b97539");
  EXPECT_EQ(window->size(), QSize(760, 560));
  EXPECT_THAT(window->session().lanes().specs(),
              testing::ElementsAre(LaneSpec{"blazepose", "ane-sim"}, LaneSpec{"blazepose", "cpu"},
                                   LaneSpec{"blazepose", "reference"}));
  for (const char* name : {"Angles", "Boxes", "Mirror", "Light theme"}) EXPECT_TRUE(action(name)->isChecked()) << name;
  for (const char* name : {"Skeleton", "Heatmap", "Heatmap grid", "Latency", "Smooth"})
    EXPECT_FALSE(action(name)->isChecked()) << name;
  EXPECT_EQ(window->findChild<QSlider*>("Confidence")->value(), 45);
  auto* menu = find<SourceMenu>();
  emit menu->aboutToShow();
  EXPECT_THAT(menu->findChildren<QAction*>(),
              testing::Contains(testing::Property(&QAction::text, QString("/videos/run.mp4"))));
}

TEST_F(Release, SettingsWithPartsAndPrivacyOpenWhole) {
  open_with_settings_of("f0e7a4c");
  EXPECT_THAT(window->session().lanes().specs(),
              testing::ElementsAre(LaneSpec{"blazepose", "ane-sim"}, LaneSpec{"blazepose", "cpu"}));
  EXPECT_EQ(window->session().view().options.parts, (Parts{true, true, true, true}));
  EXPECT_EQ(window->state().privacy(), Privacy::faces);
  EXPECT_EQ(window->state().overlay().mask, MaskStyle::blur);
}

TEST_F(Release, ResultsReplayAndExportWhole) {
  start(stored("6b97539", "results.jsonl"));
  pause_at(2);
  EXPECT_EQ(view.lanes.at(1).result->people.size(), 1);
  expect_whole_export(stored("6b97539", "results.jsonl"));
}

TEST_F(Release, ResultsWithPartsAndNamesReplayAndExportWhole) {
  start(stored("f0e7a4c", "results.jsonl"));
  pause_at(66);
  analysed();
  const Detection& person = view.lanes.at(1).result->people.at(0);
  EXPECT_EQ(std::tuple(person.face.size(), person.world.size(), person.mask.empty()), std::tuple(468, 33, false));
  EXPECT_EQ(window->document().tracks().names(), (Names{{1, "Jumper"}}));
  expect_whole_export(stored("f0e7a4c", "results.jsonl"));
}

TEST_F(Release, SettingsOfStudyOpenWhole) {
  open_with_settings_of("0aa9061");
  action("Study")->trigger();
  for (const char* name : {"Boxes", "Flexion", "Light theme"}) EXPECT_TRUE(action(name)->isChecked()) << name;
}

TEST_F(Release, ADocumentWithAScaleAndAPlacedJointOpensWhole) {
  start(stored("0aa9061", "results.jsonl"));
  pause_at(67);
  analysed();
  EXPECT_EQ(view.player.notice, "");
  EXPECT_TRUE(view.lanes[0].result->people.at(0).joint(Joint::left_knee)->placed);
  EXPECT_EQ(window->document().tracks().measuring().scale.value().metres, 1.8);
  EXPECT_EQ(window->document().range().first, 67);
  expect_whole_export(stored("0aa9061", "results.jsonl"));
}

TEST_F(Release, AJournalIsRestoredOntoItsPerson) {
  const fs::path folder =
      fs::path(QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation).toStdString()) /
      "posescope/unsaved";
  fs::create_directories(folder);
  fs::copy_file(stored("0aa9061", "journal.json"), folder / "old.json");
  start("", {{"blazepose", "cpu"}}, {}, true);
  reply("Restore");
  ASSERT_TRUE(until([&] { return window->document().tracks().corrections().size() == 3; }));
  ASSERT_TRUE(at(67));
  const Detection& jumper = view.lanes[0].result->people.at(0);
  EXPECT_EQ(window->document().tracks().names(), (Names{{jumper.id.value(), "Jumper"}}));
  EXPECT_EQ(jumper.joint(Joint::left_knee)->at, Point(716.3F, 331.6F));
  EXPECT_LT(cv::norm(jumper.joint(Joint::left_hip)->at - jumper.joint(Joint::left_knee)->at), 150)
      << "it is the man's knee";
  EXPECT_EQ(window->document().tracks().measuring().scale.value().pixels, 390.9);
}

}  // namespace
}  // namespace posescope::test
