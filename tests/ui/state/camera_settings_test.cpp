#include "state/camera_settings.h"

#include <QSettings>

#include "fixture.h"

namespace posescope::test {
namespace {

using RememberedCameras = Window;

/// Numbered in this order.
CameraSettings connected(const std::vector<std::string>& ids) {
  std::vector<Camera> cameras;
  for (const std::string& id : ids) cameras.push_back({static_cast<int>(cameras.size()), id, {}, id, id == "own"});
  return CameraSettings(cameras);
}

TEST_F(RememberedCameras, TheBuiltInOneComesFirst) {
  EXPECT_EQ(connected({}).usual(), std::nullopt);
  EXPECT_EQ(connected({"phone", "virtual"}).usual(), 0);
  EXPECT_EQ(connected({"phone", "own"}).usual(), 1);
  EXPECT_EQ(connected({"phone", "own"}).cameras()[0].id, "own");
}

TEST_F(RememberedCameras, ACameraAndItsModeAreFoundUnderAnotherNumber) {
  const CameraMode mode{{640, 480}, 60, true};
  CameraSettings::remember_mode({.id = "usb/1 a"}, mode);
  connected({"usb/1 a", "own"}).use(0);
  const CameraSettings later = connected({"phone", "own", "usb/1 a"});
  EXPECT_EQ(later.usual(), 2);
  EXPECT_EQ(connected({"phone", "own"}).usual(), 1);
  EXPECT_EQ(later.use(2), mode);
  EXPECT_EQ(later.use(0), CameraMode());
}

TEST_F(RememberedCameras, SettingsThatGoByNumberPassToThatCamera) {
  QSettings().setValue("camera/number", 1);
  QSettings().setValue("camera/mode1", QVariantList{1280, 720, 30.0, true});
  QSettings().setValue("camera/mode2", QVariantList{320, 240, 15.0, false});
  EXPECT_EQ(connected({"own", "usb"}).usual(), 1);
  const CameraSettings later = connected({"usb", "own", "third"});
  EXPECT_EQ(later.usual(), 0);
  EXPECT_EQ(later.use(0), (CameraMode{{1280, 720}, 30, true}));
  EXPECT_EQ(later.use(1), CameraMode());
  EXPECT_EQ(later.use(2), (CameraMode{{320, 240}, 15}));
}

}  // namespace
}  // namespace posescope::test
