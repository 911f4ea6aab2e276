#include "live/saving.h"

#include "inference/pipeline.h"
#include "offline/conversion.h"
#include "offline/result_overlay.h"

namespace posescope {
namespace {

/// Returns an analysis of these lanes: the one that there is, or a new one, whose first lane has the same people and
/// ids.
std::shared_ptr<const Analysis> analysis_of(const std::shared_ptr<Engine>& engine, const ExportSubject& subject,
                                            const std::vector<LaneSpec>& lanes, const Progress& progress,
                                            const CancelToken& cancel) {
  const std::shared_ptr<const Analysis>& known = subject.analysis;
  if (known && (known->is_saved() || lanes.size() == 1)) return known;
  if (subject.source.kind == SourceSpec::Kind::results) fail("saved results are opened one at a time");
  if (subject.source.is_camera_or_stream()) fail("a camera or stream has no end; record it instead");
  Analysis::Subject anew{.source = subject.source,
                         // The analysis gives the warnings.
                         .info = known ? known->subject.info : open_source(subject.source, ignore_warning)->info,
                         .lane = lanes.at(0),
                         .options = subject.options,
                         .further_lanes = {lanes.begin() + 1, lanes.end()}};
  int64_t most_frames = INT64_MAX;
  if (known) {
    anew.options.tracking = known->subject.options.tracking;
    if (const Analysis::Status status = known->wait(progress); status.fault.empty()) most_frames = status.frames;
  }
  const auto analysis = std::make_shared<Analysis>(anew);
  analysis->work(engine, most_frames, cancel, progress);
  cancel.throw_if_cancelled();
  return analysis;
}

/// Waits for the analysis, passes on what went wrong with it, and returns whether it has all of the period.
bool wait_for_period(const Analysis& analysis, Period period, const Progress& progress, const Warn& warn) {
  const Analysis::Status status = analysis.wait(progress);
  std::ranges::for_each(status.warnings, warn);
  if (status.fault.empty() || period.over(status.reached)) return true;
  if (status.frames == 0) fail("the analysis could not start: {}", status.fault);
  warn(fmt::format("the analysis stopped after {} frames: {}", status.frames, status.fault));
  return false;
}

/// Returns the analysis's own lane, and then the others that are to be written.
std::vector<LaneSpec> lanes_to_infer(const ExportRequest& request) {
  const std::vector<LaneSpec>& all = request.subject.lanes;
  if (request.only_lane > 0) return {all[0], all.at(*request.only_lane)};
  return request.only_lane || format_of(request.output, request.formats).one_lane ? std::vector{all[0]} : all;
}

}  // namespace

std::shared_ptr<Analysis> saved_analysis(const PlayerStatus& player) {
  const Analysis::Subject subject{.source = player.frames_from,
                                  .info = player.source,
                                  .saved_path = fs::absolute(player.spec.path),
                                  .saved_digest = player.results_digest};
  return std::make_shared<Analysis>(subject, player.result_overlay->result_file);
}

ExportSubject ExportSubject::of(const SessionView& view, std::shared_ptr<const Analysis> analysis) {
  if (view.replays() && !analysis) analysis = saved_analysis(view.player);
  ExportSubject subject{view.player.spec, {}, view.options, std::move(analysis)};
  for (const LaneView& lane : view.lanes) {
    if (lane.state != LaneView::State::failed) subject.lanes.push_back(lane.spec);
  }
  if (subject.analysis && !subject.analysis->is_saved()) {
    subject.lanes.resize(std::max<size_t>(subject.lanes.size(), 1));
    subject.lanes[0] = subject.analysis->subject.lane;
  }
  return subject;
}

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
  const PoseOptions& options = request.subject.options;
  const bool is_saved = request.subject.analysis && request.subject.analysis->is_saved();
  const std::vector<LaneSpec> specs = is_saved ? std::vector<LaneSpec>() : lanes_to_infer(request);
  const auto analysis = analysis_of(engine, request.subject, specs, until_cancelled, cancel);
  const Analysis::Subject& subject = analysis->subject;
  const bool is_whole = is_saved || wait_for_period(*analysis, request.excerpt.period, until_cancelled, warn);
  const Analysis::Pass pass = analysis->status().pass;
  Conversion job{.result_file = analysis->poses(options.smooth, pass),
                 .own_path = request.saved_range ? fs::path() : subject.saved_path,
                 .source = subject.source,
                 .excerpt = request.excerpt,
                 .outputs = {request.output},
                 .formats = request.formats,
                 .unfinished = !is_whole,
                 .opened_source = subject.info,
                 .only_lane = request.only_lane,
                 .range = request.saved_range};

  std::optional<Pipeline> pipeline;
  std::optional<ResultOverlay> unsmoothed;
  if (!is_saved) {
    if (job.only_lane) job.only_lane = specs.size() - 1;
    const Format& format = format_of(request.output, request.formats);
    const bool lacks_parts = !format.only_joints && options.parts.without(subject.options.parts) != Parts();
    job.excerpt.unwanted_parts = subject.options.parts.without(options.parts);
    if (lacks_parts || (format.draws && request.heatmaps)) {
      const auto loading = [&](const std::string& activity, double) { until_cancelled(activity, 0); };
      pipeline.emplace(engine, specs, options, loading);
      if (lacks_parts) job.inferred_lanes = pipeline->header(subject.info).lanes;
      unsmoothed.emplace(analysis->poses(false, pass), subject.info, warn);
      job.infer_again = [&](const std::vector<Result>& analysed) {
        return pipeline->complete(analysed, unsmoothed->results(analysed[0].frame), cancel);
      };
    }
  }
  const auto after_frame = [&](int64_t done, int64_t total) {
    until_cancelled("Exporting", static_cast<double>(done) / static_cast<double>(total));
    return Next::go_on;
  };
  // A new analysis has read the same source, and has given its warnings.
  return convert(job, after_frame, is_saved ? warn : ignore_warning, warn);
}

}  // namespace posescope
