#pragma once

#include <QLockFile>

#include "inference/lane.h"
#include "results/excerpt.h"

namespace posescope {

/// Holds all that it takes to get some corrections back. It has no poses, since the source is analysed again.
struct UnsavedWork {
  std::string source;              // This names a video, or saved results, from any working folder.
  std::string digest;              // This is the digest of that file.
  fs::path located{};              // Saved results were shown on this video.
  std::optional<LaneSpec> lane{};  // A video was analysed by this lane.
  TrackerOptions tracking{};
  double capture_rate = 0;  // The user gave this, unless it is 0.
  std::vector<Correction> corrections{};
  FrameRange range{};
  bool settled = false;  // The corrections were made after the later passes, and not to the forward one.
};

/// A journal is a small file that holds one window's unsaved work, and outlasts a signal, a kill or a crash. It is
/// locked while the object lives, so that no other window takes it for abandoned.
class Journal {
 public:
  Journal();
  /// Returns the newest journal that no window holds, or null.
  static std::unique_ptr<Journal> abandoned();

  void write(const UnsavedWork& work);
  UnsavedWork read() const;
  void discard();

 private:
  explicit Journal(fs::path path);

  fs::path path_;
  QLockFile lock_;
};

}  // namespace posescope
