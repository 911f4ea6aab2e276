// The engineer's job: from a fault on a few frames of one lane to those frames, in the window and in the report.
#include <QProgressDialog>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "commands.h"
#include "fixture.h"
#include "server.h"

namespace posescope::test {
namespace {

bool has_the_mark(const cv::Mat& picture) {
  cv::Mat magenta;
  cv::inRange(picture, cv::Scalar(220, 0, 220), cv::Scalar(256, 40, 256), magenta);
  return cv::countNonZero(magenta) > 0;
}

/// Moves BlazePose's joints on the frames that have a mark beside the person.
class Faulty final : public Program {
 public:
  Faulty(const Graph& graph, std::unique_ptr<Program> real) : Program(graph), real_(std::move(real)) {}

 private:
  void execute(std::span<const Tensor> inputs, std::span<const Tensor> outputs, const AfterStep& after_step) override {
    real_->run(inputs, outputs, after_step);
    if (outputs[0].size() != 195) return;
    if (!has_the_mark(cv::Mat(256, 256, CV_32FC3, inputs[0].floats()) * 255)) return;
    for (int64_t joint = 0; joint < 33; ++joint) outputs[0].floats()[5 * joint] += 20;
  }

  std::unique_ptr<Program> real_;
};

struct PlantedFault : Window {
  static constexpr int frames = 24;
  const std::set<int64_t> faulty{4, 9, 10, 16, 21};

  PlantedFault() {
    backend.name = "cpu-faulty";
    backend.compile = [](const Graph& graph, const CompileOptions& options) {
      return std::make_unique<Faulty>(graph, find_backend("cpu").compile(graph, options));
    };
    const auto demo = open_source("demo", {});
    for (int frame = 0; frame < frames; ++frame) {
      cv::Mat picture = demo->read().value().image(cv::Rect(450, 0, 420, 520)).clone();
      if (faulty.contains(frame)) picture(cv::Rect(300, 300, 24, 24)) = cv::Scalar(255, 0, 255);
      cv::imwrite(home / fmt::format("f{:02}.png", frame), picture);
      pictures.push_back(picture);
    }
    EXPECT_EQ(shell(home, "ffmpeg -r 30 -i f%02d.png -crf 10 -pix_fmt yuv420p clip.mp4").status, 0);
  }
  ~PlantedFault() override { window.reset(); }

  void open(const std::string& source,
            const std::vector<LaneSpec>& lanes = {{"blazepose", "cpu"}, {"blazepose", "cpu-faulty"}}) {
    const auto find = [this](std::string_view name) -> const Backend& {
      return name == backend.name ? backend : find_backend(name);
    };
    start(source, lanes, {.engine = {.find_backend = find}});
    window->reporter().write = app::report_for_the_window;
  }

  void play_the_clip(const std::vector<LaneSpec>& lanes = {{"blazepose", "cpu"}, {"blazepose", "cpu-faulty"}}) {
    open("", lanes);
    window->step_through(SourceSpec(home / "clip.mp4"), frames);
    window->screenshot();
  }

  void click(const char* text) const {
    for (QToolButton* button : window->findChildren<QToolButton*>()) {
      // Newer versions of Qt drop the ellipsis from a button.
      if (button->text().remove("…") == text && button->isVisible()) return QTest::mouseClick(button, Qt::LeftButton);
    }
    ADD_FAILURE() << "there is no button " << text;
  }

  const Result& compared() const { return *find<ComparePage>()->results().at(1); }

  std::string report() {
    window->screenshot();
    save_as([&] { click("Report"); }, home / "report.html");
    EXPECT_TRUE(until([&] { return find<QProgressDialog>() == nullptr; }));
    return contents(home / "report.html");
  }

  Backend backend = find_backend("cpu");
  std::vector<cv::Mat> pictures;
};

TEST_F(PlantedFault, EachClickOpensOneOfItsFramesInCompare) {
  play_the_clip();
  std::set<int64_t> opened;
  for (size_t turn = 0; turn < faulty.size(); ++turn) {
    click("Worst frame");
    ASSERT_TRUE(find<ComparePage>()->isVisible());
    opened.insert(compared().frame.index);
    ASSERT_TRUE(at(compared().frame.index)) << "the video goes there too";
  }
  EXPECT_EQ(opened, faulty);
  EXPECT_TRUE(until([&] { return window->findChild<QLabel*>("Badge")->text() == "Fail"; }));
}

TEST_F(PlantedFault, TheTimelineMarksItsFramesWhereverTheLaneStands) {
  play_the_clip({{"blazepose", "cpu-faulty"}, {"blazepose", "cpu"}});
  auto* timeline = find<Timeline>();
  std::set<int64_t> marked;
  for (size_t rank = 0; rank < faulty.size(); ++rank) {
    const int64_t frame = window->shown().worst_frames().at(rank).frame().index;
    EXPECT_EQ(timeline->plot().marker_of(rank).x(), timeline->place_of(frame).x());
    marked.insert(frame);
  }
  EXPECT_EQ(marked, faulty);
  const int64_t third = window->shown().worst_frames()[2].frame().index;
  QTest::mouseClick(timeline, Qt::LeftButton, {}, timeline->plot().marker_of(2).toPoint());
  EXPECT_EQ(compared().frame.index, third);
}

TEST_F(PlantedFault, ItsFramesOutlastAVisitToStudyButNotAnotherSource) {
  play_the_clip();
  analysed();
  action("Lanes")->trigger();
  ASSERT_TRUE(at(frames - 1));
  EXPECT_TRUE(faulty.contains(view.worst_frames().at(0).frame().index));
  window->step_through(SourceSpec(home / "f00.png"), 1);
  EXPECT_THAT(window->shown().worst_frames(), testing::IsEmpty());
}

TEST_F(PlantedFault, MovingALaneStartsItsDisagreementAnew) {
  play_the_clip({{"blazepose", "cpu"}, {"blazepose", "cpu-faulty"}, {"blazepose", "ane-sim"}});
  const auto forward = [&](int lane) {
    QTest::mouseClick(pane(lane)->findChild<QToolButton*>("Move forward"), Qt::LeftButton);
    ASSERT_TRUE(at(frames - 1));
  };
  forward(2);
  EXPECT_EQ(view.lanes[2].spec.backend, "cpu-faulty");
  EXPECT_TRUE(faulty.contains(view.worst_frames().at(0).frame().index)) << "the first lane is the same";
  forward(1);
  EXPECT_EQ(view.lanes[0].spec.backend, "ane-sim");
  for (const WorstFrame& worst : view.worst_frames()) EXPECT_EQ(worst.frame().index, frames - 1);
}

TEST_F(PlantedFault, TheReportLeadsToItsFramesAndPassesTheLaneOver) {
  play_the_clip();
  const std::string html = report();
  EXPECT_THAT(html, HasSubstr("on 5 of 24 frames, and most on 4, 9, 10, 16, 21. <a href=\"#lane-1-frame-"));
  for (const int64_t frame : faulty) EXPECT_THAT(html, HasSubstr(fmt::format("<figure id=lane-1-frame-{}>", frame)));
  EXPECT_THAT(html, HasSubstr("Choose blazepose on cpu."));
}

TEST_F(PlantedFault, AStreamsWorstFrameOpensLaterAndItsReportNeedsNoRecording) {
  std::atomic<bool> stalled = false;
  const Server camera(mjpeg_camera(pictures, stalled));
  open(camera.url());
  ASSERT_TRUE(until([&] {
    const std::vector<WorstFrame> worst = view.worst_frames();
    return !worst.empty() && worst[0].agreement.distance > 20 && view.frame->index > worst[0].frame().index + 3;
  }));
  window->screenshot();
  click("Worst frame");
  EXPECT_TRUE(has_the_mark(compared().frame.image));
  EXPECT_THAT(report(), HasSubstr("is plainly apart from blazepose on cpu"));
  window.reset();
}

}  // namespace
}  // namespace posescope::test
