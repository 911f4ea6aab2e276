#include <thread>

#include "base/error.h"
#include "base/json.h"
#include "base/output_file.h"
#include "commands.h"
#include "console.h"
#include "inference/latency.h"
#include "measure/figures.h"
#include "measure/profile.h"
#include "measure/timings.h"
#include "media/source.h"

namespace posescope::app {
namespace {

constexpr int64_t usual_frames = 100, least_frames = 5;
constexpr double usual_seconds = 15;

struct BenchLane {
  Pipeline pipeline;  // Each lane has an engine of its own, so that it does all its loading and searching itself.
  double load_ms;
  std::vector<double> network, frame;

  Lane& lane() { return pipeline.lane(0); }
};

template <class Job>
double time_ms(const Job& job) {
  const double start = steady_seconds();
  job();
  return 1e3 * (steady_seconds() - start);
}

/// Lanes take turns frame by frame, so that they meet the same heat and the same neighbours.
void measure(std::vector<BenchLane>& lanes, Source& source, const BenchOptions& options) {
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
      for (BenchLane& lane : lanes) lane.pipeline.cut();
    }
    show_progress("Measuring", static_cast<double>(done) / static_cast<double>(frames));
    for (BenchLane& lane : lanes) {
      const double frame_ms = timed([&] { lane.pipeline.process(*frame, source.info.kind); });
      // The network runs alone once more, on the frame's last crop.
      const double network_ms = timed([&] { lane.lane().pose().run(); });
      if (done < 0) continue;
      lane.frame.push_back(frame_ms);
      lane.network.push_back(network_ms);
    }
  }
}

OrderedJson lane_figures(BenchLane& bench_lane, const BenchOptions& options) {
  Lane& lane = bench_lane.lane();
  OrderedJson json{{"model", lane.model->name},
                   {"backend", lane.backend.name},
                   {"threads", usable_threads(options.engine.threads)},
                   {"load_ms", rounded(bench_lane.load_ms, 10)},
                   {"network_ms", percentiles_json(bench_lane.network)},
                   {"frame_ms", percentiles_json(bench_lane.frame)},
                   {"frames", bench_lane.frame.size()},
                   {"gflop", lane.model->graph.flops() / 1e9}};
  json.update(how_it_ran(lane));
  if (lane.detector) json["detector"] = lane.info().detector;
  if (const Parts parts = lane.parts_given(options.pose_options().parts); parts != Parts())
    json["parts"] = parts.names();
  if (const auto placement = lane.pose().program->placement()) {
    json["placement"] = {
        {"bound_directly", placement->bound_directly ? OrderedJson(*placement->bound_directly) : OrderedJson()},
        {"fallbacks", placement->fallbacks}};
    if (placement->known)
      json["placement"].update(
          {{"neural_engine", placement->neural_engine}, {"gpu", placement->gpu}, {"cpu", placement->cpu}});
  }
  for (const Program::Path& path : lane.pose().program->paths()) {
    std::vector<double> samples;
    while (path.call && samples.size() < bench_lane.network.size()) samples.push_back(time_ms(path.call) / path.passes);
    json["paths"][path.name] = percentiles_json(samples);
  }
  if (!options.layers) return json;
  DeviceLock device_lock = bench_lane.pipeline.engine().lock_device(lane.backend);
  const int runs = static_cast<int>(std::min<size_t>(bench_lane.network.size(), 30));
  json.update(profile_json(lane.model->graph, time_steps(lane.pose(), runs, device_lock)));
  return json;
}

void print(const OrderedJson& all, const std::vector<BenchLane>& timed) {
  const OrderedJson& lanes = all["lanes"];
  clear_status();
  fmt::print("{}; {} frames of {}, {}\n\n", describe_machine(lanes[0]["threads"]), lanes[0]["frames"].get<int>(),
             all["source"].get<std::string>(),
             all["fps"] > 0 ? fmt::format("paced at {} a second", all["fps"].get<double>()) : "back to back");
  Rows rows{
      {"model", "backend", "load ms", "network ms p50 / p95 / p99", "frame ms p50 / p95 / p99", "speed-up", "kernels"}};
  for (size_t index = 0; const OrderedJson& lane : lanes) {
    const std::string faster = speed_up(timed[0].frame, timed[index++].frame);
    const bool is_real =
        !is_simulated(lane["backend"].get<std::string>()) && !is_simulated(lanes[0]["backend"].get<std::string>());
    rows.push_back({lane["model"], lane["backend"], fmt::format("{:.0f}", lane["load_ms"].get<double>()),
                    percentiles_text(lane["network_ms"]), percentiles_text(lane["frame_ms"]),
                    is_real && index > 1 ? faster : "–", kernels_text(lane)});
    const OrderedJson paths = lane.value("paths", OrderedJson::object());
    for (const auto& path : paths.items())
      rows.push_back({"", "", "", percentiles_text(path.value()), "", "", path.key()});
  }
  print_table(rows);
  for (const OrderedJson& lane : lanes) {
    const std::string title = lane_title(lane);
    if (lane.contains("placement")) fmt::print("\nWhere {} ran: {}\n", title, to_text(lane["placement"]));
    if (!lane.contains("layers")) continue;
    fmt::print("\n{}\n\n", title);
    print_profile(lane);
  }
}

void save_samples(std::vector<BenchLane>& lanes, OutputFile& file) {
  file.write("lane,backend,sample,network_ms,frame_ms\n");
  for (size_t i = 0; i < lanes.size(); ++i) {
    for (size_t n = 0; n < lanes[i].frame.size(); ++n)
      file.write(fmt::format("{},{},{},{:.4f},{:.4f}\n", i, lanes[i].lane().backend.name, n, lanes[i].network[n],
                             lanes[i].frame[n]));
  }
  file.commit();
}

OrderedJson measure_all(const std::vector<LaneSpec>& specs, std::vector<BenchLane>& lanes, Source& source,
                        const BenchOptions& options) {
  for (const LaneSpec& spec : specs) {
    const double start = steady_seconds();
    Pipeline pipeline(std::make_shared<Engine>(options.engine), {spec}, options.pose_options(), show_progress);
    lanes.push_back({std::move(pipeline), 1e3 * (steady_seconds() - start)});
    tell_of_assumptions(lanes.back().pipeline.lanes(), options.pose_options().parts);
  }
  measure(lanes, source, options);

  OrderedJson all = machine_report();
  all.update({{"source", source.info.name}, {"fps", options.fps}});
  for (BenchLane& lane : lanes) all["lanes"].push_back(lane_figures(lane, options));
  all["failures"] = over_budget(all["lanes"], options.budget);
  return all;
}

}  // namespace

OrderedJson bench_figures(const std::vector<LaneSpec>& specs, const BenchOptions& options) {
  std::vector<BenchLane> lanes;
  return measure_all(specs, lanes, *open_source(options.source_or_demo(), warn), options);
}

int bench(const BenchOptions& options) {
  const std::unique_ptr<Source> source = open_source(options.source_or_demo(), warn);
  std::optional<OutputFile> samples;
  if (!options.samples.empty()) {
    check_outputs({{options.samples, "csv"}}, data_formats(), source->info, 1);
    samples.emplace(options.samples);
  }
  catch_interrupts();
  std::vector<BenchLane> lanes;
  const OrderedJson all = measure_all(options.lanes(), lanes, *source, options);
  clear_status();
  if (options.json)
    fmt::print("{}\n", to_text(all));
  else
    print(all, lanes);
  if (samples) save_samples(lanes, *samples);
  return status_after(all["failures"]);
}

}  // namespace posescope::app
