// Compares the window with the pictures in tests/data/screenshots. `./build.sh screenshots` renews those.
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "backends/cpu/cpu.h"
#include "fixture.h"
#include "hooked.h"

namespace posescope::test {
namespace {

// The libraries' own code differs from processor to processor, which moves an edge by a few levels at most.
constexpr int visible_change = 40, allowed_pixels = 6;

cv::Mat to_mat(const QImage& image) {
  QImage bgr = image.convertToFormat(QImage::Format_BGR888);
  return cv::Mat(bgr.height(), bgr.width(), CV_8UC3, bgr.bits(), bgr.bytesPerLine()).clone();
}

cv::Mat changed_pixels(const cv::Mat& a, const cv::Mat& b) {
  if (a.size() != b.size()) return cv::Mat1b(a.size(), 255);
  cv::Mat difference, same;
  cv::absdiff(a, b, difference);
  cv::inRange(difference, cv::Scalar::all(0), cv::Scalar::all(visible_change), same);
  return ~same;
}

/// Other kernels may round differently, and following people from frame to frame makes that visible.
std::optional<cpu::Kernels> pinned_kernels() {
  for (const cpu::Kernels& kernels : cpu::executable_kernels(cpu::Precision::float32)) {
    if (kernels.name == "AVX2") return kernels;
  }
  return std::nullopt;
}

/// Gives the second lane's pose network known differences from the first's: in a middle layer, and in the heatmaps.
void plant_offsets(Graph& graph) {
  if (graph.shape(graph.inputs.at(0)) != Shape{1, 256, 256, 3}) return;
  for (const Node& node : graph.nodes) {
    const std::string& name = graph.values[node.output].name;
    const float offset = name == "Identity_3" ? 0.05F : name == "model_1/model/re_lu_15/Relu6" ? 0.002F : 0;
    if (offset == 0 || !std::holds_alternative<Conv>(node.op)) continue;
    Tensor& bias = graph.values[node.inputs[2]].constant;
    bias = bias.as(DType::f32).clone();
    for (int64_t i = 0; i < bias.size(); ++i) bias.floats()[i] += i % 2 == 0 ? offset : -offset;
  }
}

/// The injected clock moves only when a network runs, by a set amount.
class Timed final : public Program {
 public:
  Timed(const Graph& graph, std::unique_ptr<Program> real, std::atomic<double>& now, double ms, float nudge)
      : Program(graph), real_(std::move(real)), now_(now), ms_(ms), nudge_(nudge) {}

 private:
  void execute(std::span<const Tensor> inputs, std::span<const Tensor> outputs, const AfterStep& after_step) override {
    real_->run(inputs, outputs, [&](const StepInfo& step) {
      now_ = now_ + step.flops / 0.7e9 * (ms_ + 0.3 * (runs_ % 4)) / 1e3;
      if (after_step) after_step(step);
    });
    ++runs_;
    if (outputs[0].size() == 195) outputs[0].floats()[15 * 5] += nudge_;  // the left wrist's x
  }

  std::unique_ptr<Program> real_;
  std::atomic<double>& now_;
  double ms_;
  float nudge_;
  int runs_ = 0;
};

class Screenshot : public Window, public testing::WithParamInterface<bool> {
 protected:
  void SetUp() override {
    const bool pinned = QString(qVersion()).startsWith("6.4.") && QSysInfo::productType() == "debian" &&
                        QSysInfo::productVersion() == "12" && fs::exists(data_folder() / "Inter-Regular.otf");
    if (!pinned || !pinned_kernels()) GTEST_SKIP() << "the references need AVX2, and Debian 12's Qt and fonts-inter";
  }

  void TearDown() override { window.reset(); }

  /// Twelve frames in which two people move, made soft so that the references stay small.
  std::string tracks() const {
    const auto demo = open_source("demo", {});
    demo->seek(92);
    for (int i = 0; i < 12; ++i) {
      cv::Mat frame;
      cv::resize(demo->read()->image(cv::Rect(330, 0, 1120, 994)), frame, {}, 0.35, 0.35, cv::INTER_AREA);
      cv::imwrite(home / fmt::format("walk_{:02}.png", i), frame);
    }
    return home / "walk_%02d.png";
  }

  /// Twelve frames of a part of the demo clip, at its full size.
  std::string near_clip(int first, cv::Rect part) const {
    const auto demo = open_source("demo", {});
    demo->seek(first);
    for (int i = 0; i < 12; ++i) cv::imwrite(home / fmt::format("near_{:02}.png", i), demo->read()->image(part));
    return home / "near_%02d.png";
  }

  void play(const std::string& source, const std::string& second_model = "blazepose", float nudge = 0,
            const Parts& parts = {}, int frames = 12) {
    window.reset();
    now = 0;

    for (const size_t lane : {0, 1}) {
      backends[lane] = find_backend(lane == 0 ? "cpu" : "ane-sim");
      backends[lane].compile = [this, lane, nudge](Graph graph, const CompileOptions& options) {
        if (lane == 1) plant_offsets(graph);

        auto real = cpu::compile(graph, pinned_kernels().value(), cpu::Precision::float32, options);
        auto timed = std::make_unique<Timed>(graph, std::move(real), now, lane == 0 ? 6 : 9, lane == 1 ? nudge : 0);
        return std::make_unique<Hooked>(graph, std::move(timed), [this, lane](const AfterStep& after_step) {
          while (lane == 1 && stalled) {
            is_stalling = true;
            after_step({});
            QThread::msleep(1);
          }
        });
      };
    }
    start("", {{"blazepose", "cpu"}, {ModelSpec(second_model), "ane-sim"}},
          {.engine = {.clock = [this] { return now.load(); },
                      .find_backend = [this](std::string_view name) -> const Backend& {
                        return backends[name == "cpu" ? 0 : 1];
                      }}});
    action("Light theme")->setChecked(!GetParam());
    window->state().add_parts(parts);
    if (!source.empty()) window->step_through(SourceSpec(source), frames);
    settle();
  }

  /// Waits for the lanes, and in Study for the analysis.
  void settle() {
    if (window->state().workspace() == Workspace::study) analysed();
    ASSERT_TRUE(until([&] { return view.settled && (!view.shows_clip || view.main_lane().result); }));
  }

  static fs::path reference(const std::string& name) {
    return tests_folder() / "data/screenshots" /
           fmt::format("{}-{}-{}x.png", name, GetParam() ? "dark" : "light", qApp->devicePixelRatio());
  }

  void expect_like(const std::string& name) {
    settle();
    expect_like(name, window->screenshot());
  }

  static void expect_like(const std::string& name, const QImage& image) {
    const cv::Mat actual = to_mat(image);
    const cv::Mat changed = changed_pixels(actual, cv::imread(reference(name)));
    if (cv::countNonZero(changed) <= allowed_pixels) return;
    if (!environment("POSESCOPE_RENEW_SCREENSHOTS").empty())
      return void(cv::imwrite(reference(name), actual, {cv::IMWRITE_PNG_COMPRESSION, 9}));
    const fs::path stem = data_folder().parent_path() / "screenshot-failures" / reference(name).stem();
    fs::create_directories(stem.parent_path());
    cv::imwrite(stem.string() + "-actual.png", actual);
    cv::imwrite(stem.string() + "-difference.png", cv::Mat(actual / 4).setTo(cv::Scalar(255, 0, 255), changed));
    ADD_FAILURE() << cv::countNonZero(changed) << " pixels differ; see " << stem.string()
                  << "-actual.png and -difference.png";
  }

  std::atomic<double> now = 0;
  std::atomic<bool> stalled = false, is_stalling = false;
  std::array<Backend, 2> backends;
};

TEST_P(Screenshot, MainViews) {
  play(tracks());
  expect_like("lanes");
  window->resize_for_this_launch(window->size());
  action("Present")->trigger();
  expect_like("present");
  action("Study")->trigger();
  settle();
  window->screenshot();
  for (const char* name : {"Boxes", "Mirror", "Select next person"}) action(name)->trigger();
  expect_like("study");
  for (const char* name : {"Mirror", "Compare", "Heatmap", "Boxes"}) action(name)->trigger();
  ASSERT_TRUE(until([&] { return find<QTreeWidget>()->topLevelItemCount() > 0; }));
  expect_like("compare");
}

TEST_P(Screenshot, WhereTheLanesDiffer) {
  play(tracks(), "blazepose", 12);
  window->state().select_person(1);
  for (const char* name : {"Heatmap grid", "Follow", "More figures", "Isolate next joint"}) action(name)->trigger();
  expect_like("grid");
  for (const char* name : {"Follow", "Worst frame"}) action(name)->trigger();
  ASSERT_TRUE(until([&] { return view.settled && find<QTreeWidget>()->topLevelItemCount() > 0; }));
  window->findChild<QToolButton*>("Joints")->click();
  expect_like("worst");
}

TEST_P(Screenshot, FourLanesInASmallWindow) {
  play("");
  for (const char* backend : {"cpu", "ane-sim"}) window->session().lanes().add({"blazepose", backend});
  window->resize_for_this_launch({800, 560});
  window->step_through(SourceSpec(tracks()), 4);
  action("Follow")->trigger();
  expect_like("small");
}

TEST_P(Screenshot, ALaneOutOfStep) {
  play(tracks(), "blazepose", 0, {}, 6);
  backends[1].device = "stalled";
  stalled = true;
  for (int frame = 6; frame < 12; ++frame) {
    const double before = now;
    window->session().player().skip(1);
    if (frame == 6) {
      // The first lane does this frame, and then waits until the second is overdue.
      DeviceQueue& cpu = window->session().engine->queue_of(backends[0]);
      ASSERT_TRUE(until([&] { return is_stalling && now > before && cpu.length() == 0; }));
      now = now + 1;
    }
    ASSERT_TRUE(until([&] { return view.lanes[0].result->frame.index == frame; }));
  }
  expect_like("behind", window->screenshot());
  stalled = false;
}

TEST_P(Screenshot, APathInMetres) {
  play(tracks());
  action("Study")->trigger();
  settle();
  window->screenshot();
  action("Select next person")->trigger();
  window->state().follow_joint("left_ankle");
  window->document().correct({.kind = Correction::Kind::scale, .scale = line_scale({20, 320}, {130, 320}, 1.5)});
  expect_like("path");
  ExportDialog dialog(window->document(), {{"/videos/walk.mp4"}, window->session().lanes().specs(), "angles", 1},
                      window.get());
  dialog.show();
  expect_like("export", dialog.grab().toImage());
}

/// Each in one theme, which keeps the references few.
TEST_P(Screenshot, PartsAndStage) {
  const Parts all{true, true, true, true};
  play(near_clip(56, {450, 20, 410, 460}), "blazepose", 0, all);  // with a face
  if (GetParam()) {
    action("Heatmap grid")->trigger();
    expect_like("parts");
    play(near_clip(92, {860, 490, 400, 330}), "blazepose", 0, all);  // with hands
    action("Dim the background")->trigger();
    window->resize_for_this_launch(window->size());
    for (const char* name : {"Clean picture", "Record"}) action(name)->trigger();
    return expect_like("stage");
  }
  window->screenshot();  // The frame is painted before the search for faces moves the clock.
  for (const char* name : {"Blur the background", "Blur faces", "Heatmap"}) action(name)->trigger();
  ASSERT_TRUE(until([&] { return view.settled; }));  // which waits for the faces
  expect_like("blurred");
  for (const char* name : {"Plain background", "Study"}) action(name)->trigger();
  expect_like("plain");
  action("Compare")->trigger();
  ASSERT_TRUE(until([&] { return find<QTreeWidget>()->topLevelItemCount() > 0; }));
  window->findChild<QToolButton*>("Joints")->click();
  expect_like("joints");
  action("Keys")->trigger();
  expect_like("keys", window->findChild<QWidget*>("Keys")->grab().toImage());
}

TEST_P(Screenshot, EmptyAndErrorStates) {
  play("");
  expect_like("empty");
  play("holiday.mp4");
  expect_like("no-file");
  play(checkpoint("picture.png"), "lost.tflite");
  expect_like("no-model");
}

TEST_P(Screenshot, AMovedJointFails) {
  play(tracks(), "blazepose", 12);
  const QWidget* frame = pane(1)->findChild<FrameView*>();
  const cv::Mat changed = changed_pixels(to_mat(window->screenshot()), cv::imread(reference("lanes")));
  const QRect area = QTransform::fromScale(qApp->devicePixelRatio(), qApp->devicePixelRatio())
                         .mapRect(QRect(frame->mapTo(window.get(), QPoint()), frame->size()));
  EXPECT_GT(cv::countNonZero(changed(cv::Rect(area.x(), area.y(), area.width(), area.height()))), allowed_pixels);
  EXPECT_EQ(cv::countNonZero(changed(cv::Rect(0, 0, area.x(), area.bottom()))), 0) << "the other lane is as it was";
}

INSTANTIATE_TEST_SUITE_P(Screenshot, Screenshot, testing::Bool(),
                         [](const auto& info) { return info.param ? "dark" : "light"; });

}  // namespace
}  // namespace posescope::test
