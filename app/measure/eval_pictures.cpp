#include "measure/eval_pictures.h"

#include <QGuiApplication>

#include "base/error.h"
#include "base/output_set.h"
#include "console.h"
#include "inference/face_finder.h"
#include "inference/latency.h"
#include "measure/labelled_picture.h"
#include "media/source.h"
#include "qt_arguments.h"
#include "render/accuracy.h"

namespace posescope::app {
namespace {

const std::string worst_prefix = "worst-";

ChartPoint chart_point_of(const Evaluation::EvalLane& eval_lane) {
  const LaneInfo lane = eval_lane.lane->info();
  const ModelSpec &model = eval_lane.lane->spec.model, detector = eval_lane.lane->detector_in_use();
  std::string title = model_title(model);
  if (!detector.empty() && detector != model) title += " after " + model_title(detector);
  return {qt(title), qt(lane.backend + (lane.caveat.empty() ? "" : "; " + lane.caveat)), eval_lane.accuracy().ap,
          percentiles(eval_lane.frame_ms).p50, !has_real_speed(lane)};
}

/// One picture serves all lanes. It shows the first lane's people, and spares every lane's heads.
cv::Mat private_background(const Evaluation::WorstImage& scored, const EvalOptions& options, Privacy privacy) {
  Result result{.frame = {read_picture(fs::path(options.source) / scored.picture->file)}};
  for (const Pose& pose : scored.poses[0]) result.people.push_back({pose});
  if (privacy == Privacy::faces) {
    result.faces = find_faces(result.frame.image, result.people);
    for (const std::vector<Pose>& poses : scored.poses)
      std::ranges::transform(poses, std::back_inserter(result.removed_heads), head_of);
  }
  return private_picture(result, privacy);
}

void save_worst(const Evaluation& evaluation, const std::vector<ChartPoint>& lanes, const EvalOptions& options) {
  const auto older = [&] {
    std::vector<fs::path> found;
    for (const fs::path& file : fs::directory_iterator(options.worst)) {
      if (file.filename().string().starts_with(worst_prefix) && file.extension() == ".jpg") found.push_back(file);
    }
    return found;
  };
  OutputSet files(options.worst, worst_prefix, older, OutputSet::Stale::set_aside);
  for (int rank = 0; const Evaluation::WorstImage& scored : evaluation.worst()) {
    const fs::path name =
        fmt::format("{}{:02}-{}.jpg", worst_prefix, ++rank, fs::path(scored.picture->file).stem().string());
    const cv::Mat image = private_background(scored, options, options.privacy.value());
    write_file(files.place(name), encode_picture(name, labelled_picture(image, *scored.picture, lanes, scored.poses)));
  }
  if (const std::string note = files.commit(Ending::whole); !note.empty()) say(note);
}

}  // namespace

EvalPictures::EvalPictures(const EvalOptions& options, const Labels& labels) : options_(options) {
  if (!options.chart.empty()) {
    if (!names_a_picture(options.chart) && extension_of(options.chart) != ".pdf")
      fail("{}: the chart's name ends in .png, .jpg or .pdf", options.chart);
    SourceInfo inputs{.files = {options.labels}};
    for (const LabelledPicture& picture : labels.pictures)
      inputs.files.push_back(fs::path(options.source) / picture.file);
    check_outputs({{options.chart, "figure"}}, {figure_format({})}, inputs, 1);
    chart_.emplace(options.chart, true);
  }
  if (options.worst.empty()) return;
  std::error_code error;
  fs::create_directories(options.worst, error);
  if (error) fail("{}: {}", options.worst, error.message());
  if (fs::equivalent(options.worst, options.source)) fail("{}: this output is also the input", options.worst);
}

void EvalPictures::save(const Evaluation& evaluation, const std::string& basis) {
  if (!chart_ && options_.worst.empty()) return;
  QtArguments arguments(true);
  const QGuiApplication needed_for_text(arguments.count, arguments.words());
  std::vector<ChartPoint> lanes;
  std::ranges::transform(evaluation.lanes(), std::back_inserter(lanes), chart_point_of);
  if (chart_) {
    const PaintPage chart = accuracy_chart(lanes, qt(basis), qt("posescope on " + processor_name()));
    chart_->write(encode_pages(options_.chart, qt(basis), {chart}));
    chart_->commit();
  }
  if (!options_.worst.empty()) save_worst(evaluation, lanes, options_);
}

}  // namespace posescope::app
