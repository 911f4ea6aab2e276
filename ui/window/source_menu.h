#pragma once

#include <QMenu>

#include "state/document.h"

namespace posescope {

/// Chooses what to play: files, cameras and their modes, streams, and what was opened lately.
class SourceMenu : public QMenu {
 public:
  SourceMenu(Document& document, QWidget* parent);

  /// Any menu that shows the cameras and the recent files calls this before it opens.
  void list_cameras_and_recent();

  /// A camera opens in the mode that was last chosen for it.
  void open(const SourceSpec& source);

  static void add_recent(const QString& path);

  /// Returns the camera used last, or else the built-in one or any other, or else the demo clip.
  static SourceSpec usual_source();

 private:
  void ask_for_capture_rate();

  Document& document_;
  QMenu *cameras_, *recent_;
};

/// Returns a text like "1280×720 · 30 fps · MJPG".
QString describe_mode(cv::Size size, double fps, const std::string& encoding);

}  // namespace posescope
