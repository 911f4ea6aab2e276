#include "engine/saving.h"

#include <algorithm>

namespace posescope {

void save_snapshot(const SessionView& view, const fs::path& picture, const std::vector<Format>& formats) {
  Header header = view.header();
  header.source.name = picture.filename().string();
  header.source.size = view.main_lane().result->frame.size();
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
  const PlayerStatus& player = request.view.player;
  const auto& playback = player.playback;
  const Recording* recording = playback ? playback->recording.get() : nullptr;
  const auto source = open_source(playback ? find_source(*recording, player.name).value().string() : player.name, warn);
  Header header{source->info, recording ? recording->header.lanes : request.view.header().lanes};
  if (recording) header.source.files.emplace_back(player.name);
  const auto format = std::ranges::find(request.formats, request.output.format, &Format::name);
  if (format != request.formats.end() && format->one_lane) header.lanes.resize(1);

  std::optional<Pipeline> pipeline;
  if (!recording) {
    std::vector<LaneSpec> specs;
    for (const LaneView* lane : request.view.working_lanes()) specs.push_back(lane->spec);
    specs.resize(header.lanes.size());
    pipeline.emplace(engine, specs, request.pose, [&](const std::string& activity, double) {
      cancel.throw_if_cancelled();
      progress(activity, 0);
    });
  }
  const auto process = [&](const Frame& frame) {
    std::vector<Result> results =
        pipeline ? pipeline->process(frame, header.source.kind, cancel) : playback->results(frame);
    results.resize(header.lanes.size());
    return results;
  };
  return process_all(
      *source, process, open_writers({request.output}, request.formats, header),
      [&](int64_t done) {
        cancel.throw_if_cancelled();
        progress("Exporting", static_cast<double>(done) / static_cast<double>(std::max(header.source.frames, done)));
        return Next::go_on;
      },
      warn);
}

}  // namespace posescope
