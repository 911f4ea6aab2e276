#pragma once

#include <optional>

#include "console.h"
#include "evaluation/validation.h"
#include "inference/pipeline.h"
#include "media/held_frames.h"
#include "render/picture_formats.h"
#include "results/excerpt.h"

namespace posescope {
struct ReportRequest;
}

// There is one function for each command. It returns the exit status, or throws.
namespace posescope::app {

enum Status { success = 0, comparison_failed = 1, stopped = 2 };

/// Holds what the commands that work on frames have in common.
struct FrameOptions {
  std::string source;
  std::vector<std::string> models, backends, boxes, parts;
  std::string detector;
  int max_people = 0;
  std::optional<bool> smooth;
  EngineOptions engine;
  int64_t frames = 0;  // With 0, the command takes its own default.
  double capture_rate = 0;
  std::shared_ptr<const HeldFrames> held;  // If these are set, they stand for the source.
  Progress progress = show_progress;

  SourceSpec source_or_demo() const { return SourceSpec(source.empty() ? "demo" : source); }
  std::unique_ptr<Source> open() const { return held ? held->open() : open_source(source_or_demo(), warn); }

  /// Returns every model on every backend.
  std::vector<LaneSpec> lanes() const;

  /// Returns the options for tracking, with each --box parsed.
  PoseOptions pose_options() const;
};

/// Says on standard error what was assumed of each network and how it did on the known picture, how much of it runs in
/// reduced precision, and if
/// --detector or --parts has nothing to do.
void tell_of_assumptions(const std::vector<LaneState>& lanes, const Parts& parts = {});

/// Returns the privacy that was chosen in the window, and says so unless it is off.
Privacy privacy_as_stored();

struct WindowOptions : FrameOptions {
  std::string screenshot, theme, size, directory, osc;
  std::optional<MaskStyle> mask;
  std::optional<Privacy> privacy;
  bool study = false, present = false, clean = false, picture_angles = false;
};
int window(const WindowOptions& options);
/// Writes the report that the window asks for, and returns the choice.
std::string report_for_the_window(const ReportRequest& request, const Progress& progress);

struct RunOptions : FrameOptions {
  std::vector<std::string> sources, outputs, formats;
  std::string dump, tensor, video;
  Excerpt excerpt;
  Overlay overlay;
  std::optional<Privacy> privacy;
  bool zero_lag = false, causal = false, real_time = false;
};
int run(RunOptions options);

/// Fails if the period ends before it starts.
void check_period(Period period);

struct SummaryOptions {
  std::vector<std::string> files;
  Excerpt excerpt;
  double capture_rate = 0;
  bool json = false, csv = false;
};
int summarise(const SummaryOptions& options);

struct BenchOptions : FrameOptions {
  bool json = false, layers = false;
  double fps = 0, budget = INFINITY;
  std::string samples;
};
int bench(const BenchOptions& options);

struct EvalOptions : FrameOptions {
  std::string labels, chart, worst;
  size_t worst_count = 10;
  std::optional<Privacy> privacy;
  bool json = false, labelled_boxes = false;
  double budget = INFINITY, least_ap = 0, most_loss = INFINITY;
};
int evaluate(EvalOptions options);

struct ValidateOptions : FrameOptions {
  bool json = false, layers = true, all_layers = false;
  Tolerances tolerances;
};
int validate(const ValidateOptions& options);

struct ReportOptions : FrameOptions {
  std::string output, labels, baseline;
  std::optional<std::string> json;  // The figures go to this file, or to standard output if it is "".
  std::optional<Privacy> privacy;
  bool labelled_boxes = false;
};
int report(ReportOptions options);
/// Does the work of `report` for these lanes, and returns the findings and then the choice.
std::vector<std::string> write_report(const std::vector<LaneSpec>& lanes, const ReportOptions& options);

struct RawOptions {
  std::string type, shape;
};

struct InferOptions {
  std::string model, input, output, backend = "cpu", format = "npy", output_type = "f32";
  std::vector<std::string> tensors;
  RawOptions raw;
  int threads = EngineOptions().threads;
};
int infer(const InferOptions& options);

struct DiffOptions {
  std::string a, b, tensor, region;
  std::optional<double> max_error, mean_error;
  RawOptions raw;
};
int diff(const DiffOptions& options);

int inspect(const std::string& file, const std::string& tensor, const RawOptions& raw);
int export_model(const std::string& model, const std::string& output, const std::string& precision);
int list_models();
int choose_default_model(const std::string& name);
int pull_model(const std::string& name);
int list_backends(bool verbose);

}  // namespace posescope::app
