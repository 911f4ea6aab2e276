#pragma once

#include <QApplication>
#include <QStandardPaths>
#include <QTest>

#include "support.h"
#include "window/main_window.h"

namespace posescope::test {

/// A snapshot or recording with this extension.
fs::path saved(QStandardPaths::StandardLocation place, const char* extension);

/// The real window, with no display, and with its settings and saved files in a folder of its own.
class Window : public testing::Test {
 protected:
  Window();

  void start(const std::string& source,
             const std::vector<LaneSpec>& lanes = {{"blazepose", "cpu"}, {"blazepose", "ane-sim"}},
             const SessionOptions& options = {}, bool remember = false);

  /// Makes a short upright clip of the woman in the demo, and returns its path.
  std::string portrait() const;

  /// Keys work only then. With no display, nothing does this after a dialog.
  void activate() const;

  /// Lets the window run until the condition holds of `view`.
  bool until(const std::function<bool()>& condition);

  /// Until every working lane shows this frame.
  bool at(int64_t frame);
  void pause_at(int64_t frame);

  /// Goes to Study, unless results are replayed, until the analysis has this frame, or has ended.
  void analysed(int64_t frame = INT64_MAX);

  void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {}) const { QTest::keyClick(window.get(), key, modifiers); }
  void drop(const std::vector<fs::path>& paths, QPoint place = {50, 200}) const;
  static void drag(QWidget* widget, QPoint by);

  /// Does `act`, and accepts the file dialog that it opens, with this name if one is given.
  void save_as(const std::function<void()>& act, const fs::path& path) const;

  QAction* action(const char* name) const;
  LanePane* pane(int index) const { return window->findChildren<LanePane*>().at(index); }

  template <class Widget>
  Widget* find() const {
    for (QWidget* child : window->findChildren<QWidget*>()) {
      if (auto* found = dynamic_cast<Widget*>(child)) return found;
    }
    return nullptr;
  }

  Folder home;
  Variable home_variable{"HOME", home.path}, cache{"HF_HOME", home.path};
  SessionView view;
  std::unique_ptr<MainWindow> window;
};

}  // namespace posescope::test
