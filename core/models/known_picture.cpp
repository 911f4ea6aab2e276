#include "models/known_picture.h"

#include "base/error.h"
#include "media/source.h"

namespace posescope {

KnownPicture read_known_picture() {
  const fs::path demo = data_folder() / "demo.mp4";
  const std::optional<Frame> frame = open_video(demo, [](const std::string&) {})->read();
  if (!frame) fail("{}: it has no frames", demo.string());
  return {frame->image, {590, 80, 130, 370}};
}

}  // namespace posescope
