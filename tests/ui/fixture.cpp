#include "fixture.h"

#include <QFileDialog>
#include <QLineEdit>
#include <QMimeData>
#include <QSettings>

#include "made_up.h"
#include "media/libraries.h"

int main(int count, char** arguments) {
  posescope::configure_media_libraries();
  posescope::test::add_made_up_models();
  testing::InitGoogleMock(&count, arguments);
  qputenv("QT_QPA_PLATFORM", "offscreen");
  qputenv("QT_LOGGING_RULES", "default.warning=false");
  qunsetenv("XDG_CONFIG_HOME");
  qunsetenv("XDG_DATA_HOME");
  const QApplication application(count, arguments);
  QApplication::setOrganizationName("posescope");
  QSettings::setDefaultFormat(QSettings::IniFormat);
  return RUN_ALL_TESTS();
}

namespace posescope::test {

fs::path saved(QStandardPaths::StandardLocation place, const char* extension) {
  std::error_code absent;
  for (const auto& entry :
       fs::directory_iterator(fs::path(QStandardPaths::writableLocation(place).toStdString()) / "posescope", absent)) {
    if (entry.path().extension() == extension) return entry.path();
  }
  return {};
}

Window::Window() {
  QSettings::setPath(QSettings::IniFormat, QSettings::UserScope, home.path.c_str());
  qApp->setStyleSheet({});  // An earlier test's theme would move the toolbar's buttons.
}

void Window::start(const std::string& source, const std::vector<LaneSpec>& lanes, const SessionOptions& options,
                   bool remember) {
  window.reset();
  LaunchFlags flags{.lanes = lanes};
  if (!options.pose.smooth) flags.smooth = false;
  window = std::make_unique<MainWindow>(options, overridden(remember ? load_settings() : Settings(), flags), remember);
  window->resize(1280, 720);
  if (!source.empty()) window->open(SourceSpec(source));
  window->show();
  activate();
}

std::string Window::portrait() const {
  EXPECT_EQ(shell(home, "ffmpeg -ss 3.3 -i \"$DEMO\" -frames:v 5 -vf crop=316:560:850:434 -crf 12 near.mp4").status, 0);
  return home / "near.mp4";
}

void Window::drop(const std::vector<fs::path>& paths, QPoint place) const {
  QList<QUrl> urls;
  for (const fs::path& path : paths) urls << QUrl::fromLocalFile(path.c_str());
  QMimeData data;
  data.setUrls(urls);
  QDragEnterEvent enter(place, Qt::CopyAction, &data, Qt::LeftButton, {});
  QDropEvent dropped(place, Qt::CopyAction, &data, Qt::LeftButton, {});
  for (QEvent* event : std::initializer_list<QEvent*>{&enter, &dropped}) QApplication::sendEvent(window.get(), event);
}

void Window::drag(QWidget* widget, QPoint by) {
  const QPoint from = widget->rect().center();
  QTest::mousePress(widget, Qt::LeftButton, {}, from);
  QTest::mouseMove(widget, from + by);
  QTest::mouseRelease(widget, Qt::LeftButton, {}, from);
}

void Window::activate() const {
  window->activateWindow();
  ASSERT_TRUE(QTest::qWaitForWindowActive(window.get()));
}

bool Window::until(const std::function<bool()>& condition) {
  return eventually([&] {
    QApplication::processEvents();
    QApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
    view = window->session().view();
    return condition();
  });
}

bool Window::at(int64_t frame) {
  const bool reached = until([&] {
    return view.settled && view.can_save() && std::ranges::all_of(view.working_lanes(), [&](const LaneView* lane) {
             return lane->result->frame.index == frame;
           });
  });
  window->screenshot();
  return reached;
}

void Window::pause_at(int64_t frame) {
  window->session().player().set_playing(false);
  ASSERT_TRUE(until([&] { return view.frame.has_value(); }));
  window->session().player().seek(frame);
  ASSERT_TRUE(at(frame));
}

void Window::analysed(int64_t frame) {
  const Document& document = window->document();
  if (!view.replays()) window->state().set_workspace(Workspace::study);
  ASSERT_TRUE(until([&] {
    const bool current = document.is_shown() && document.analysis()->subject.info.name == view.player.source.name;
    return current && document.analysis()->is_saved() == view.replays() &&
           (!document.busy() || document.status().frames > frame);
  }));
  ASSERT_TRUE(until([&] { return view.settled || view.player.playing; }));
  window->screenshot();
}

void Window::save_as(const std::function<void()>& act, const fs::path& path) const {
  QTimer looking;
  QObject::connect(&looking, &QTimer::timeout, [&] {
    auto* dialog = find<QFileDialog>();
    if (dialog == nullptr) return;
    looking.stop();
    if (!path.empty()) dialog->findChild<QLineEdit*>("fileNameEdit")->setText(path.c_str());
    static_cast<QDialog*>(dialog)->accept();
  });
  looking.start(1);
  act();
  EXPECT_FALSE(looking.isActive()) << "no file dialog was opened";
}

QAction* Window::action(const char* name) const {
  const QList<QAction*> all = window->actions();
  return *std::ranges::find(all, QString(name), &QAction::objectName);
}

}  // namespace posescope::test
