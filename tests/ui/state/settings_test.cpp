#include "state/settings.h"

#include <QSettings>

#include "fixture.h"

namespace posescope::test {
namespace {

struct StoredSettings : Window {
  void launch(const LaunchFlags& flags = {}) {
    window.reset();
    window = std::make_unique<MainWindow>(SessionOptions(), overridden(load_settings(), flags), true);
    window->show();
    activate();
  }
};

TEST_F(StoredSettings, TheFlagsOfOneLaunchAreNotStored) {
  launch();
  const std::vector<LaneSpec> usual_lanes = window->session().lanes().specs();
  window.reset();
  const QByteArray usual_geometry = load_settings().geometry;
  launch({.lanes = {{"blazepose", "reference"}},
          .parts = Parts{.mask = true},
          .smooth = false,
          .light_theme = true,
          .mask_style = MaskStyle::blur,
          .privacy = Privacy::plain});
  window->resize_for_this_launch({700, 500});
  EXPECT_FALSE(window->session().view().options.smooth);
  for (const char* name : {"Mask", "Light theme", "Blur the background", "Plain background"})
    EXPECT_TRUE(action(name)->isChecked()) << name;
  press(Qt::Key_B);

  window.reset();
  EXPECT_EQ(load_settings().geometry, usual_geometry);
  launch();
  EXPECT_EQ(window->session().lanes().specs(), usual_lanes);
  EXPECT_TRUE(window->session().view().options.smooth);
  for (const char* name : {"Mask", "Light theme", "Blur the background", "Plain background"})
    EXPECT_FALSE(action(name)->isChecked()) << name;
  EXPECT_TRUE(action("Boxes")->isChecked()) << "what the user changed in that launch is kept";
}

TEST_F(StoredSettings, AFlagOverridesWhatIsStoredEitherWay) {
  launch();
  for (const Qt::Key key : {Qt::Key_F, Qt::Key_V}) press(key);
  launch({.smooth = true, .privacy = Privacy::off});
  EXPECT_TRUE(window->session().view().options.smooth);
  EXPECT_EQ(window->state().privacy(), Privacy::off);
  launch();
  EXPECT_FALSE(window->session().view().options.smooth);
  EXPECT_EQ(window->state().privacy(), Privacy::faces);
}

TEST_F(StoredSettings, AChangeFromAFlagsValueReplacesTheStoredOne) {
  launch();
  press(Qt::Key_6);
  launch({.mask_style = MaskStyle::blur});
  press(Qt::Key_5);
  window.reset();
  EXPECT_EQ(load_settings().mask_style, MaskStyle::outline);
}

}  // namespace
}  // namespace posescope::test
