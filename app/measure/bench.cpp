#include <thread>

#include "base/output_file.h"
#include "measure/figures.h"
#include "media/source.h"

namespace posescope::app {
namespace {

constexpr int64_t usual_frames = 100, least_frames = 5;
constexpr double usual_seconds = 15;

template <class Job>
double time_ms(const Job& job) {
  const double start = steady_seconds();
  job();
  return 1e3 * (steady_seconds() - start);
}

/// Lanes take turns frame by frame, so that they meet the same heat and the same neighbours.
void time_frames(std::vector<Pipeline>& pipelines, std::vector<BenchLane>& lanes, Source& source,
                 const BenchOptions& options) {
  const int64_t frames = options.frames > 0 ? options.frames : usual_frames;
  double due = 0;
  const auto timed = [&](const auto& job) {
    std::this_thread::sleep_for(std::chrono::duration<double>(std::max(0.0, due - steady_seconds())));
    due = options.fps > 0 ? steady_seconds() + 1 / options.fps : 0;
    return time_ms(job);
  };

  const double start = steady_seconds();
  for (int64_t done = -1; done < frames; ++done) {  // Frame -1 is the warm-up.
    if (options.frames == 0 && done >= least_frames && steady_seconds() - start > usual_seconds) break;
    std::optional<Frame> frame = source.read();
    if (!frame) {
      source.seek(0);
      frame = source.read();
      if (!frame) fail("{} ended after {} frames", source.info.name, done + 1);
      for (Pipeline& pipeline : pipelines) pipeline.cut();
    }
    options.progress("Measuring", static_cast<double>(done) / static_cast<double>(frames));
    for (size_t i = 0; i < lanes.size(); ++i) {
      const double frame_ms = timed([&] { pipelines[i].process(*frame, source.info.kind); });
      // The network runs alone once more, on the frame's last crop.
      const double network_ms = timed([&] { pipelines[i].lane(0).pose().run(); });
      if (done < 0) continue;
      lanes[i].frame_ms.push_back(frame_ms);
      lanes[i].network_ms.push_back(network_ms);
    }
  }
}

void add_details(BenchLane& figures, Pipeline& pipeline, bool with_layers) {
  Lane& lane = pipeline.lane(0);
  const size_t runs = figures.network_ms.size();
  figures.placement = lane.pose().program->placement();
  for (const Program::Path& path : lane.pose().program->paths()) {
    std::vector<double> samples;
    while (path.call && samples.size() < runs) samples.push_back(time_ms(path.call) / path.passes);
    figures.paths.emplace_back(path.name, samples);
  }
  if (!with_layers) return;
  DeviceLock device_lock = pipeline.engine().lock_device(lane.backend);
  figures.profile.emplace(lane.model->graph,
                          time_steps(lane.pose(), std::min(static_cast<int>(runs), 30), device_lock));
}

std::vector<BenchLane> measure(const std::vector<LaneSpec>& specs, Source& source, const BenchOptions& options) {
  std::vector<Pipeline> pipelines;
  std::vector<BenchLane> lanes;
  for (const LaneSpec& spec : specs) {
    // Each lane has an engine of its own, so that it does all its loading and searching itself.
    const auto engine = std::make_shared<Engine>(options.engine);
    const double load_ms =
        time_ms([&] { pipelines.emplace_back(engine, std::vector{spec}, options.pose_options(), options.progress); });
    Lane& lane = pipelines.back().lane(0);
    lanes.push_back({{lane, options}, load_ms, lane.model->graph.flops() / 1e9});
    tell_of_assumptions(pipelines.back().lanes(), options.pose_options().parts);
  }
  time_frames(pipelines, lanes, source, options);
  for (size_t i = 0; i < lanes.size(); ++i) add_details(lanes[i], pipelines[i], options.layers);
  return lanes;
}

OrderedJson placement_json(const Placement& placement) {
  OrderedJson json{{"bound_directly", nullptr}, {"fallbacks", placement.fallbacks}};
  if (placement.bound_directly) json["bound_directly"] = *placement.bound_directly;
  if (placement.known)
    json.update({{"neural_engine", placement.neural_engine}, {"gpu", placement.gpu}, {"cpu", placement.cpu}});
  return json;
}

void print(const std::vector<BenchLane>& lanes, const std::string& source, double fps) {
  const BenchLane& first = lanes[0];
  print_out("{}; {} frames of {}, {}\n\n", describe_machine(first.threads), first.frame_ms.size(), source,
            fps > 0 ? fmt::format("paced at {} a second", fps) : "back to back");
  Rows rows{
      {"model", "backend", "load ms", "network ms p50 / p95 / p99", "frame ms p50 / p95 / p99", "speed-up", "kernels"}};
  for (const BenchLane& lane : lanes) {
    const bool compares = &lane != &first && has_real_speed(lane.info) && has_real_speed(first.info);
    rows.push_back({lane.info.model, lane.info.backend, fmt::format("{:.0f}", lane.load_ms),
                    percentiles_text(lane.network_ms), percentiles_text(lane.frame_ms),
                    compares ? speed_up(first.frame_ms, lane.frame_ms) : "–", lane.kernels_text()});
    for (const auto& [name, samples] : lane.paths)
      rows.push_back({"", "", "", percentiles_text(samples), "", "", name});
  }
  print_table(rows);
  for (const BenchLane& lane : lanes) {
    if (lane.placement)
      print_out("\nWhere Core ML planned to run {}: {}\n", lane.title(), to_text(placement_json(*lane.placement)));
    if (!lane.profile) continue;
    print_out("\n{}\n\n", lane.title());
    lane.profile->print();
  }
}

void save_samples(const std::vector<BenchLane>& lanes, OutputFile& file) {
  file.write("lane,backend,sample,network_ms,frame_ms\n");
  for (size_t i = 0; i < lanes.size(); ++i) {
    const BenchLane& lane = lanes[i];
    for (size_t n = 0; n < lane.frame_ms.size(); ++n)
      file.write(
          fmt::format("{},{},{},{:.4f},{:.4f}\n", i, lane.info.backend, n, lane.network_ms[n], lane.frame_ms[n]));
  }
  file.commit();
}

}  // namespace

OrderedJson json_of(const BenchLane& lane) {
  OrderedJson json{{"model", lane.info.model},
                   {"backend", lane.info.backend},
                   {"threads", lane.threads},
                   {"load_ms", rounded(lane.load_ms, 10)},
                   {"network_ms", percentiles_json(lane.network_ms)},
                   {"frame_ms", percentiles_json(lane.frame_ms)},
                   {"frames", lane.frame_ms.size()},
                   {"gflop", lane.gflop}};
  lane.add_how_it_ran(json);
  if (!lane.info.detector.empty()) json["detector"] = lane.info.detector;
  if (lane.info.parts != Parts()) json["parts"] = lane.info.parts.names();
  if (lane.placement) json["placement"] = placement_json(*lane.placement);
  for (const auto& [name, samples] : lane.paths) json["paths"][name] = percentiles_json(samples);
  if (lane.profile) json.update(lane.profile->json());
  return json;
}

std::vector<BenchLane> bench_lanes(const std::vector<LaneSpec>& specs, const BenchOptions& options) {
  return measure(specs, *options.open(), options);
}

int bench(const BenchOptions& options) {
  const std::unique_ptr<Source> source = options.open();
  std::optional<OutputFile> samples;
  if (!options.samples.empty()) {
    check_outputs({{options.samples, "csv"}}, data_formats(), source->info, 1);
    samples.emplace(options.samples);
  }
  catch_interrupts();
  const std::vector<BenchLane> lanes = measure(options.lanes(), *source, options);
  std::vector<std::string> failures;
  OrderedJson json = machine_json();
  json.update({{"source", source->info.name}, {"fps", options.fps}});
  for (const BenchLane& lane : lanes) {
    json["lanes"].push_back(json_of(lane));
    lane.check_budget(options.budget, failures);
  }
  json["failures"] = failures;
  clear_status();
  if (options.json)
    print_out("{}\n", to_text(json));
  else
    print(lanes, source->info.name, options.fps);
  if (samples) save_samples(lanes, *samples);
  return status_after(failures);
}

}  // namespace posescope::app
