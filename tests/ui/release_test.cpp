// What users stored with earlier releases. Each folder of tests/releases holds what that commit's own program wrote.
#include <QProgressDialog>
#include <QSettings>

#include "base/json.h"
#include "base/text.h"
#include "fixture.h"

namespace posescope::test {
namespace {

struct Release : Window {
  const fs::path stored = tests_folder() / "releases" / "6b97539";
};

TEST_F(Release, SettingsOpenWhole) {
  const fs::path place = QSettings().fileName().toStdString();
  fs::create_directories(place.parent_path());
  fs::copy_file(stored / "settings.conf", place);
  window = std::make_unique<MainWindow>(SessionOptions(), std::vector<LaneSpec>(), true);
  EXPECT_EQ(window->size(), QSize(760, 560));
  EXPECT_THAT(window->session().lanes(),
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

TEST_F(Release, ResultsReplayAndExportWhole) {
  start(stored / "results.jsonl");
  pause_at(2);
  EXPECT_EQ(view.lanes.at(1).result->people.size(), 1);
  window->exporter().export_to({home / "again.jsonl", "jsonl"});
  ASSERT_TRUE(until([&] { return find<QProgressDialog>() == nullptr; }));
  const std::vector<std::string> before = split(contents(stored / "results.jsonl"), '\n'),
                                 after = split(contents(home / "again.jsonl"), '\n');
  for (size_t line = 0; line < 7; ++line) {
    const Json old_values = Json::parse(before.at(line)).flatten(), values = Json::parse(after.at(line)).flatten();
    for (const auto& item : old_values.items()) EXPECT_EQ(values.value(item.key(), Json()), item.value()) << item.key();
  }
}

}  // namespace
}  // namespace posescope::test
