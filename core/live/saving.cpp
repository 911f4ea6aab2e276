#include "live/saving.h"

#include "inference/pipeline.h"
#include "offline/conversion.h"
#include "offline/result_overlay.h"

namespace posescope {
namespace {

/// Pictures are unrelated, so the window needs no analysis of them until they are exported.
std::shared_ptr<Analysis> analyse_pictures(const std::shared_ptr<Engine>& engine, const SessionView& view,
                                           const Progress& progress, const CancelToken& cancel) {
  const LaneView& lane = view.main_lane();
  const auto analysis = std::make_shared<Analysis>(
      Analysis::Subject{view.player.spec, view.player.source, lane.spec, view.options}, lane.info);
  analysis->work(engine, INT64_MAX, cancel, [&] {
    progress("Analysing",
             static_cast<double>(analysis->status().frames) / static_cast<double>(view.player.source.frames));
  });
  cancel.throw_if_cancelled();
  return analysis;
}

/// Waits until the analysis has the period, and passes on what went wrong with it.
void wait_for_period(const Analysis& analysis, Period period, const Progress& progress, const Warn& warn) {
  const Analysis::Status status = analysis.wait_for(period.end, progress);
  std::ranges::for_each(status.warnings, warn);
  if (status.fault.empty() || period.over(status.reached)) return;
  if (status.frames == 0) fail("the analysis could not start: {}", status.fault);
  warn(fmt::format("the analysis stopped after {} frames: {}", status.frames, status.fault));
}

/// Returns the analysis's own lane, and then the others that are to be written.
std::vector<LaneSpec> lanes_to_write(const ExportRequest& request, const Analysis& analysis) {
  std::vector<LaneSpec> specs{analysis.subject.lane};
  if (request.first_lane_only || format_of(request.output, request.formats).one_lane) return specs;
  for (const LaneView* lane : request.view.working_lanes()) {
    const bool is_analysed = request.view.analysis ? lane->is_analysed : lane == &request.view.main_lane();
    if (!is_analysed) specs.push_back(lane->spec);
  }
  return specs;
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
  const SessionView& view = request.view;
  if (!view.analysis && view.player.source.kind != SourceKind::pictures) fail("there is no analysis yet");
  const std::shared_ptr<const Analysis> analysis =
      view.analysis ? view.analysis : analyse_pictures(engine, view, until_cancelled, cancel);
  const Analysis::Subject& subject = analysis->subject;
  Conversion job{.result_file = analysis->poses(view.options.smooth),
                 .own_path = request.saved_range ? fs::path() : subject.saved_path,
                 .source = subject.source,
                 .excerpt = request.excerpt,
                 .outputs = {request.output},
                 .formats = request.formats,
                 .opened_source = subject.info,
                 .first_lane_only = request.first_lane_only,
                 .range = request.saved_range};

  std::optional<Pipeline> pipeline;
  std::optional<ResultOverlay> unsmoothed;
  if (!analysis->is_saved()) {
    wait_for_period(*analysis, request.excerpt.period, until_cancelled, warn);
    const std::vector<LaneSpec> specs = lanes_to_write(request, *analysis);
    const Format& format = format_of(request.output, request.formats);
    const bool lacks_parts = !format.only_joints && view.options.parts.without(subject.options.parts) != Parts();
    const bool lacks_numbers = specs.size() > 1 || lacks_parts;
    job.excerpt.unwanted_parts = subject.options.parts.without(view.options.parts);
    if (lacks_numbers || (format.draws && request.heatmaps)) {
      pipeline.emplace(engine, specs, view.options,
                       [&](const std::string& activity, double) { until_cancelled(activity, 0); });
      if (lacks_numbers) job.inferred_lanes = pipeline->header(subject.info).lanes;
      unsmoothed.emplace(analysis->poses(false), subject.info, warn);
      job.infer_again = [&](const std::vector<Result>& analysed) {
        return pipeline->follow(unsmoothed->results(analysed[0].frame)[0].people, analysed, cancel);
      };
    }
  }
  const auto after_frame = [&](int64_t done, int64_t total) {
    until_cancelled("Exporting", static_cast<double>(done) / static_cast<double>(total));
    return Next::go_on;
  };
  // A new analysis has read the same source, and has given its warnings.
  return convert(job, after_frame, analysis->is_saved() ? warn : ignore_warning, warn);
}

}  // namespace posescope
