#pragma once

#include <QInputDialog>
#include <QMessageBox>
#include <QProgressDialog>
#include <QPushButton>
#include <QTimer>
#include <list>
#include <set>

#include "base/text.h"
#include "fixture.h"
#include "hooked.h"
#include "widgets/timeline/timeline.h"

namespace posescope::test {

/// The window, with a short clip that it has analysed.
class AnalysedClip : public Window {
 protected:
  /// A second of the demo clip, with several people, analysed and paused.
  void open_clip(const std::vector<LaneSpec>& lanes = {{"blazepose", "cpu"}}, int frames = 30) {
    make_clip(frames);
    start(home / "clip.mp4", lanes, {.engine = {.find_backend = std::bind_front(&AnalysedClip::counted, this)}}, true);
    pause_at(0);
    analysed();
    ASSERT_TRUE(at(0));
    action("Study")->trigger();
  }

  void make_clip(int frames = 30) {
    ASSERT_EQ(
        shell(home, fmt::format("ffmpeg -y -ss 2.8 -i \"$DEMO\" -frames:v {} -vf scale=884:-2 -g 8 clip.mp4", frames))
            .status,
        0);
  }

  void TearDown() override { window.reset(); }

  /// Clicks a button of the question that is open, or is about to be.
  void reply(const QString& label) {
    ASSERT_TRUE(until([&] { return QApplication::activeModalWidget() != nullptr; }));
    for (QAbstractButton* button : dynamic_cast<QMessageBox&>(*QApplication::activeModalWidget()).buttons()) {
      if (button->text().remove('&') == label) return button->click();
    }
    FAIL() << "there is no button " << label.toStdString();
  }
  void reply_soon(const QString& label) {
    auto* looking = new QTimer(window.get());
    QObject::connect(looking, &QTimer::timeout, [this, label, looking] {
      if (dynamic_cast<QMessageBox*>(QApplication::activeModalWidget()) == nullptr) return;
      looking->stop();
      ++answers;
      reply(label);
    });
    looking->start(1);
  }

  void name_someone() const { window->document().correct({.kind = Correction::Kind::name, .id = 1, .name = "Ana"}); }
  bool still_named() const { return window->document().tracks().names() == Names{{1, "Ana"}}; }

  Player& player() const { return window->session().player(); }
  const Motion& motion() const { return window->document().tracks().motion(); }

  void click_at(int64_t frame) const {
    QTest::mouseClick(find<Timeline>(), Qt::LeftButton, {}, find<Timeline>()->place_of(frame).toPoint());
  }

  void save(const char* name, const fs::path& path = {}) {
    window->screenshot();
    save_as([&] { action(name)->trigger(); }, path);
    ASSERT_TRUE(until([&] { return find<QProgressDialog>() == nullptr; }));
    activate();
  }

  /// Chooses in the Export dialog by how each item's text begins, and waits for the export.
  void export_as(const std::map<QString, QString>& choices, const fs::path& path = {}) {
    window->screenshot();
    QTimer::singleShot(0, window.get(), [&] { fill_in_export(choices, path); });
    action("Export…")->trigger();
    ASSERT_TRUE(until([&] { return find<QProgressDialog>() == nullptr; }));
    activate();
  }

  void fill_in_export(const std::map<QString, QString>& choices, const fs::path& path = {}) const {
    auto* dialog = find<ExportDialog>();
    for (const char* row : {"What", "Who", "Range", "Lanes"}) {
      if (!choices.contains(row)) continue;
      auto* box = dialog->findChild<QComboBox*>(row);
      box->setCurrentIndex(box->findText(choices.at(row), Qt::MatchStartsWith));
    }
    if (!path.empty()) dialog->findChild<QLineEdit*>("Path")->setText(path.c_str());
    dialog->accept();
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
        rows[std::stoll(cells[0])].insert(join({cells.begin() + 6, cells.end() - 1}, ","));
    }
    return rows;
  }

  static Angles angles_at(const std::vector<Sample>& samples, int64_t frame) {
    return samples.at(std::ranges::find(samples, frame, &Sample::frame) - samples.begin()).degrees;
  }

  static std::string row_of(int id, const Angles& angles) {
    std::string row = std::to_string(id);
    for (const float value : angles) row += std::isnan(value) ? "," : fmt::format(",{:.1f}", value);
    return row;
  }

  int answers = 0;
  std::atomic<int> pose_runs = 0, other_runs = 0;  // These count the runs of BlazePose's landmarks, and of all else.

 private:
  const Backend& counted(std::string_view name) {
    const std::lock_guard lock(mutex_);
    Backend& backend = backends_.emplace_back(find_backend(name));
    backend.compile = [this, compile = backend.compile](const Graph& graph, const CompileOptions& options) {
      std::atomic<int>& runs = graph.shape(graph.inputs[0]) == Shape{1, 256, 256, 3} ? pose_runs : other_runs;
      return std::make_unique<Hooked>(graph, compile(graph, options), [&runs](const AfterStep&) { ++runs; });
    };
    return backend;
  }

  std::mutex mutex_;
  std::list<Backend> backends_;
};

}  // namespace posescope::test
