#include "live/saving.h"

#include <algorithm>

#include "inference/pipeline.h"
#include "offline/conversion.h"
#include "offline/find_source.h"

namespace posescope {
namespace {

int64_t export_known(const ExportRequest& request, const Progress& progress, const Warn& warn) {
  const PlayerStatus& player = request.view.player;
  Conversion job{
      .source = player.spec, .excerpt = request.excerpt, .outputs = {request.output}, .formats = request.formats};
  if (player.result_overlay) {
    job.result_file = player.result_overlay->result_file;
    job.source = find_source(*job.result_file, player.spec.path);
    if (!request.may_replace_replay) job.own_path = player.spec.path;
  } else {
    if (!request.analysis) fail("this format needs a video");
    const Analysis::Status status = request.analysis->wait_for(request.excerpt.period.end, progress);
    if (!status.fault.empty() && !request.excerpt.period.over(status.reached))
      warn(fmt::format("the analysis stopped after {} frames: {}", status.frames, status.fault));
    // A format that draws reads the video again, which repeats these warnings by itself.
    if (!format_of(request.output, request.formats).draws) std::ranges::for_each(status.warnings, warn);
    job.result_file = request.analysis->result_file();
  }
  const auto after_frame = [&](int64_t done, int64_t total) {
    progress("Exporting", static_cast<double>(done) / static_cast<double>(total));
    return Next::go_on;
  };
  return convert(job, after_frame, warn);
}

}  // namespace

void save_snapshot(const SessionView& view, const Names& names, const fs::path& picture,
                   const std::vector<Format>& formats) {
  Header header = view.header();
  header.source = made_from(header.source, picture, view.main_lane().result->frame.size());
  header.names = names;
  header.is_snapshot = true;

  const std::vector<Output> outputs{{picture.string(), ""},
                                    {fs::path(picture).replace_extension(".jsonl").string(), ""}};
  for (const auto& writer : open_writers(outputs, formats, header)) {
    for (int index = 0; const LaneView* lane : view.working_lanes()) {
      Result result = *lane->result;
      result.frame.index = 0;

      result.lane = index++;
      writer->write(result);
    }
    writer->finish(Ending::whole);
  }
}

int64_t export_results(const std::shared_ptr<Engine>& engine, const ExportRequest& request, const Progress& progress,
                       const Warn& warn, const CancelToken& cancel) {
  const Progress until_cancelled = [&](const std::string& activity, double fraction) {
    cancel.throw_if_cancelled();
    progress(activity, fraction);
  };
  const Format& format = format_of(request.output, request.formats);
  std::vector<LaneSpec> specs;
  for (const LaneView* lane : request.view.working_lanes()) specs.push_back(lane->spec);
  if (format.one_lane || request.first_lane_only) specs.resize(1);
  const bool analysed = request.analysis && specs.size() == 1 && !(format.draws && request.heatmaps);
  if (request.view.player.result_overlay || analysed || format.looks_ahead)
    return export_known(request, until_cancelled, warn);

  const auto source = open_source(request.view.player.spec, warn);
  Pipeline pipeline(engine, specs, request.pose,
                    [&](const std::string& activity, double) { until_cancelled(activity, 0); });
  Header header = pipeline.header(source->info);
  header.names = request.excerpt.names_from({});
  int64_t written = 0;
  const auto process = [&](const Frame& frame) {
    written += request.excerpt.period.begun(frame.time) ? 1 : 0;
    return request.excerpt.of(pipeline.process(frame, header.source.kind, cancel));
  };
  const double total =
      std::fmin(static_cast<double>(header.source.frames), request.excerpt.period.end * header.source.fps);
  const auto after_frame = [&](int64_t done) {
    until_cancelled("Exporting", std::min(1.0, static_cast<double>(done) / total));
    return Next::go_on;
  };
  // The frames are taken from the very start, so that people get the ids that the window shows.
  process_all(*source, {0, request.excerpt.period.end}, process,
              open_writers({request.output}, request.formats, header), after_frame, warn);
  return written;
}

}  // namespace posescope
