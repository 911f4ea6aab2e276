#pragma once

#include <QInputDialog>
#include <QProgressDialog>
#include <QTimer>
#include <set>

#include "base/text.h"
#include "fixture.h"
#include "widgets/timeline/timeline.h"

namespace posescope::test {

/// The window, with a short clip that it has analysed.
class AnalysedClip : public Window {
 protected:
  /// A second of the demo clip, with several people, analysed and paused.
  void open_clip(const std::vector<LaneSpec>& lanes = {{"blazepose", "cpu"}}) {
    ASSERT_EQ(shell(home, "ffmpeg -ss 2.8 -i \"$DEMO\" -frames:v 30 -vf scale=884:-2 -g 8 clip.mp4").status, 0);
    start(home / "clip.mp4", lanes);
    pause_at(0);
    analysed();
    press(Qt::Key_A);
  }

  Player& player() const { return window->session().player(); }
  const Motion& motion() const { return window->document().tracks().motion(); }

  void click_at(int64_t frame) const {
    QTest::mouseClick(find<Timeline>(), Qt::LeftButton, {}, find<Timeline>()->place_of(frame).toPoint());
  }

  void save(const char* name, const fs::path& path = {}, const QString& filter = {}) {
    window->screenshot();
    save_as([&] { action(name)->trigger(); }, path, filter);
    ASSERT_TRUE(until([&] { return find<QProgressDialog>() == nullptr; }));
    activate();
  }

  /// Presses a key, and accepts the dialog that it opens, with this text if any is given.
  void answer(Qt::Key key, const QString& text = {}) {
    QTimer::singleShot(0, window.get(), [&] {
      auto* dialog = find<QInputDialog>();
      ASSERT_NE(dialog, nullptr);
      if (!text.isEmpty()) dialog->setTextValue(text);
      dialog->accept();
    });
    press(key);
    activate();
  }

  /// The cells after the backend's, by frame.
  static std::map<int64_t, std::set<std::string>> angle_rows(const std::string& table) {
    std::map<int64_t, std::set<std::string>> rows;
    for (const std::string& line : split(table, '\n')) {
      const std::vector<std::string> cells = split(line, ',');
      if (cells.size() > 6 && cells[3] == "0")
        rows[std::stoll(cells[0])].insert(join({cells.begin() + 6, cells.end()}, ","));
    }
    return rows;
  }

  static std::string row_of(int id, const Angles& angles) {
    std::string row = std::to_string(id);
    for (const float value : angles) row += std::isnan(value) ? "," : fmt::format(",{:.1f}", value);
    return row;
  }
};

}  // namespace posescope::test
