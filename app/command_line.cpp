// This file holds the command line's grammar. Each command is in a file of its own.
#include "command_line.h"

#include <CLI/CLI.hpp>
#include <QCoreApplication>
#include <csignal>

#include "awake/awake.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "commands.h"
#include "console.h"
#include "media/libraries.h"
#include "media/source.h"

namespace posescope::app {
namespace {

std::string model_help() {
  return built_in_model.name + ", a name that posescope models lists, a Hugging Face name, " +
         join_families(&Family::files, ", or ") +
         ". A network file's name may end in settings, such as :order=bgr:mean=0:std=255:size=320x320";
}

void add_threads(CLI::App& command, int& threads) {
  command.add_option("--threads", threads, "Threads for the CPU backends")
      ->check(CLI::Range(1, limits::threads))
      ->capture_default_str();
}

/// CLI11's own ranges let a NaN through.
CLI::Validator number_between(double least, double most) {
  const std::string range = std::isinf(most) ? fmt::format("{} up", least) : fmt::format("{} to {}", least, most);
  return {[=](const std::string& text) {
            const double value = parse_number(text).value_or(NAN);
            if (value >= least && value <= most) return std::string();
            return fmt::format("it takes a number from {}, not '{}'", range, text);
          },
          ""};
}

template <class Number>
CLI::Option* add_limit(CLI::App& command, const char* name, Number& limit, const char* help, double most = INFINITY) {
  return command.add_option(name, limit, help)->check(number_between(0, most));
}

void add_lane_options(CLI::App& command, FrameOptions& options) {
  command.add_option("-m,--model", options.models, "Comma-separated: " + model_help())->allow_extra_args(false);
  command.add_option("-b,--backend", options.backends, "Comma-separated; posescope backends lists them")
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_option("--detector", options.detector, "Who finds the people: " + detector_names());
  command.add_option("--frames", options.frames, "Stop after this many frames")
      ->check(CLI::Range(int64_t{1}, INT64_MAX).description(""));
  command
      .add_option("--max-people", options.max_people, "Keep only this many main subjects: large, central and well seen")
      ->check(CLI::Range(1, limits::asked_people));
  // Given the optional itself, CLI11 would set it to false even when neither flag is there.
  const auto set_smooth = [&options](int64_t count) { options.smooth = count > 0; };
  command.add_flag_function("--smooth,!--no-smooth", set_smooth, "Smooth the joints over time (the default)")
      ->take_last();
  add_threads(command, options.engine.threads);
}

void add_pose_options(CLI::App& command, FrameOptions& options) {
  add_lane_options(command, options);
  command.add_option("--box", options.boxes, "A person's box in pixels, in place of the search; repeatable")
      ->type_name("X,Y,W,H")
      ->allow_extra_args(false);
}

constexpr const char* source_help = "A camera number, video, picture, folder, %04d series, stream URL, - or demo";

void add_frame_options(CLI::App& command, FrameOptions& options) {
  add_pose_options(command, options);
  command.add_option("source", options.source, source_help);
}

void add_parts(CLI::App& command, FrameOptions& options) {
  command.add_option("--parts", options.parts, "More of each person, comma-separated: world (3D), hands, face, mask")
      ->delimiter(',')
      ->allow_extra_args(false);
}

/// Adds an option that takes one of some words, and sets `target` to that word's value.
template <class Value, class Target>
void add_choice(CLI::App& command, const char* name, Target& target, const std::map<std::string, Value>& values,
                const char* help) {
  command
      .add_option_function<std::string>(
          name, [&target, values](const std::string& word) { target = values.at(word); }, help)
      ->check(CLI::IsMember(values));
}

template <class Target>
void add_privacy(CLI::App& command, Target& privacy) {
  add_choice<Privacy>(command, "--privacy", privacy,
                      {{"off", Privacy::off}, {"faces", Privacy::faces}, {"plain", Privacy::plain}},
                      "Blur all but the bodies of those who are found, or draw on a plain background");
}

template <class Mask, class Private>
void add_picture_options(CLI::App& command, Mask& mask, Private& privacy) {
  add_choice<MaskStyle>(command, "--mask", mask,
                        {{"outline", MaskStyle::outline}, {"dim", MaskStyle::dim}, {"blur", MaskStyle::blur}},
                        "How to draw the mask of --parts: as an outline, or by dimming or blurring the background");
  add_privacy(command, privacy);
}

void add_capture_rate(CLI::App& command, double& rate) {
  command
      .add_option("--capture-rate", rate, "For slow motion: the rate at which it was filmed, so that times are real")
      ->type_name("FPS")
      ->check(number_between(0.01, limits::capture_rate));
}

Scale parse_line_scale(const std::string& text) {
  std::vector<double> n;
  for (const std::string& part : split(text, ',')) n.push_back(parse_number(part).value_or(NAN));
  if (n.size() != 5) fail("--scale takes X1,Y1,X2,Y2,M in pixels and metres, not '{}'", text);
  return line_scale(cv::Point2d(n[0], n[1]), cv::Point2d(n[2], n[3]), n[4]);
}

void add_picture_angles(CLI::App& command, bool& flag) {
  command.add_flag("--picture-angles", flag, "Measure a video's angles in the plane of the picture, and not in space");
}

void add_excerpt_options(CLI::App& command, Excerpt& excerpt) {
  const CLI::Validator seconds = number_between(0, 1e9);
  command.add_option("--start", excerpt.period.start, "Begin at this second of the source")->check(seconds);
  command.add_option("--end", excerpt.period.end, "Stop before this second of the source")->check(seconds);
  command.add_option("--person", excerpt.person, "Keep only this id")->check(CLI::Range(1, INT_MAX).description(""));
  add_picture_angles(command, excerpt.picture_angles);

  using Kind = Correction::Kind;
  const auto count = [&excerpt](const std::string& name) {
    excerpt.corrections.push_back({.kind = Kind::count, .name = counting_name(counting_named(name))});
  };
  const auto by_height = [&excerpt](double metres) {
    excerpt.corrections.push_back({.kind = Kind::scale, .scale = Scale{metres}});
  };
  const auto by_line = [&excerpt](const std::string& text) {
    excerpt.corrections.push_back({.kind = Kind::scale, .scale = parse_line_scale(text)});
  };
  command
      .add_option_function<std::string>("--count", count,
                                        "Count the repetitions of this angle, such as right_elbow, or none")
      ->type_name("ANGLE");
  command
      .add_option_function<double>("--height", by_height, "The standing height of --person, or of whoever moves most")
      ->type_name("METRES")
      ->check(number_between(0.3, 3));
  command
      .add_option_function<std::string>("--scale", by_line, "Two points in the picture, and the metres between them")
      ->type_name("X1,Y1,X2,Y2,M")
      ->excludes("--height");
}

void add_raw_options(CLI::App& command, RawOptions& raw) {
  command.add_option("--type", raw.type, "A raw file's element type, such as f32");
  command.add_option("--shape", raw.shape, "A raw file's shape, such as 1,64,64,39");
}

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "posescope " POSESCOPE_VERSION);
    app_.require_subcommand(0, 1);
    add_frame_options(app_, window_);
    add_parts(app_, window_);
    add_capture_rate(app_, window_.capture_rate);
    add_picture_options(app_, window_.mask, window_.privacy);
    add_picture_angles(app_, window_.picture_angles);
    app_.add_flag("--study", window_.study, "Start in Study, with one large picture and its curves");
    app_.add_flag("--present", window_.present, "Start in Present, which fills the screen; Esc leaves");
    app_.add_flag("--clean", window_.clean, "Present one picture, with no figures");
    app_.add_option("--osc", window_.osc, "Send the results over OSC. With /joints, each has an address of its own")
        ->type_name("HOST:PORT[/joints]");
    app_.add_option("--screenshot", window_.screenshot, "Save the window after --frames frames, or the last, and exit");
    app_.add_option("--theme", window_.theme, "The window's colours")->check(CLI::IsMember({"dark", "light"}));
    app_.add_option("--size", window_.size, "The window's size, such as 1600x900");
    app_.add_option("--directory", window_.directory, "Take relative names from this folder")
        ->check(CLI::ExistingDirectory);
    add_result_commands();
    add_measuring_commands();
    add_tensor_commands();
    add_model_commands();
    app_.footer("Example: posescope demo --backend cpu,ane-sim");
  }

  int execute(int count, char** arguments) {
    try {
      app_.parse(count, arguments);
    } catch (const CLI::Success& done) {
      return app_.exit(done);
    } catch (const CLI::ParseError& error) {
      fail("{} (see --help)", error.what());
    }
    for (const CLI::Option* option : app_.get_options()) {
      if (action_ && option->count() > 0) fail("{} goes after the command's name", option->get_name());
    }
    reserve_standard_output();
    const Wakefulness at_full_speed = keep_program_awake();
    return action_ ? action_() : window(window_);
  }

 private:
  CLI::App& command(CLI::App& parent, const char* name, const char* summary, const std::string& example,
                    const std::function<int()>& action) {
    return *parent.add_subcommand(name, summary)
                ->footer("Example: posescope " + example)
                ->preparse_callback([this, action](size_t) { action_ = action; });
  }

  void add_result_commands() {
    CLI::App& r = command(app_, "run", "Write poses to files, with no window", "run demo -o poses.jsonl -o poses.mp4",
                          [&] { return run(run_); });
    add_pose_options(r, run_);
    add_parts(r, run_);
    r.add_option("source", run_.sources, std::string(source_help) + "; or .jsonl results to convert; or several")
        ->required();
    add_excerpt_options(r, run_.excerpt);
    add_capture_rate(r, run_.capture_rate);
    r.add_option("-o,--output", run_.outputs,
                 "A file (.jsonl .csv .json .mp4 .png .pdf), - for standard output, or osc://HOST:PORT; repeatable. "
                 "{name} is the source's name")
        ->allow_extra_args(false);
    std::vector<std::string> formats;
    for (const Format& format : all_formats({})) formats.push_back(format.name);
    r.add_option("--format", run_.formats, join(formats, ", ") + ": one for all outputs, or one each")
        ->delimiter(',')
        ->allow_extra_args(false);
    r.add_option("--dump", run_.dump, "Write the heatmaps of each frame, as in heat_%04d.npy");
    r.add_option("--tensor", run_.tensor, "Dump this tensor instead; posescope inspect lists the names")
        ->needs("--dump");
    r.add_option("--video", run_.video, "Draw saved results on this, if their source has moved");
    r.add_flag("--zero-lag", run_.zero_lag,
               "Track and smooth with the whole clip in view; the default for a video file");
    r.add_flag("--causal", run_.causal, "Use only earlier frames, and write each frame at once")
        ->excludes("--zero-lag");
    r.add_flag("--realtime", run_.real_time,
               "Keep to the source's own time: hold a file back, and take a camera's newest frame");
    add_picture_options(r, run_.overlay.mask, run_.privacy);
    r.add_flag("--heatmap", run_.overlay.heatmap, "Draw the heatmaps");
    r.add_flag("--boxes", run_.overlay.boxes, "Draw boxes, crops and ids");
    r.add_flag("--angles", run_.overlay.angles, "Draw angles");
    r.add_flag("--mirror", run_.overlay.mirror, "Mirror pictures, videos and OSC's joints, as the window can");
    r.add_flag("--flexion", run_.overlay.flexion, "Draw and chart angles as clinical flexion, where straight is 0°");
    r.add_option("--trail", run_.overlay.trail, "Draw this joint's trail, and chart its position and speed")
        ->type_name("JOINT");
    r.add_option("--confidence", run_.overlay.confidence, "Draw joints that score at least this, from 0 to 1")
        ->check(number_between(0, 1));

    CLI::App& s = command(app_, "summary", "Give each person's angles and repetitions in saved results",
                          "summary poses.jsonl --json", [&] { return summarise(summary_); });
    s.add_option("results", summary_.files, "One or more .jsonl files")->required();
    s.add_flag("--json", summary_.json, "Print JSON");
    s.add_flag("--csv", summary_.csv, "Print one table for a spreadsheet, with a row for each file and person")
        ->excludes("--json");
    add_excerpt_options(s, summary_.excerpt);
    add_capture_rate(s, summary_.capture_rate);
  }

  void add_measuring_commands() {
    CLI::App& b = command(app_, "bench", "Measure each lane's latency", "bench --backend cpu,ane-sim --frames 50",
                          [&] { return bench(bench_); });
    add_frame_options(b, bench_);
    add_parts(b, bench_);
    b.add_flag("--json", bench_.json, "Print JSON");
    b.add_flag("--layers", bench_.layers, "Also give time and GFLOP/s per operator");
    b.add_option("--fps", bench_.fps, "Pace the runs as a camera of this rate would")->check(number_between(0.1, 1000));
    b.add_option("--samples", bench_.samples, "Save every sample to this CSV file");
    add_limit(b, "--budget", bench_.budget, "Fail if a lane's p95 frame time is over this many ms");

    CLI::App& e = command(app_, "eval", "Score each lane against keypoint labels",
                          "eval val2017 --labels person_keypoints_val2017.json --chart chart.png",
                          [&] { return evaluate(eval_); });
    add_lane_options(e, eval_);
    e.add_option("pictures", eval_.source, "The folder that the labels' file names start from")->required();
    e.add_option("--labels", eval_.labels, "A JSON file in COCO's keypoint format, or a folder of YOLO's .txt files")
        ->required();
    e.add_flag("--labelled-boxes", eval_.labelled_boxes, "Look in the labels' boxes, in place of each lane's search");
    e.add_flag("--json", eval_.json, "Print JSON");
    e.add_option("--chart", eval_.chart, "Save accuracy against time, as .png, .jpg or .pdf");
    e.add_option("--worst", eval_.worst, "Save the worst pictures in this folder, with the labels drawn");
    e.add_option("--worst-count", eval_.worst_count, "How many of those")
        ->check(CLI::Range(1, 1000))
        ->needs("--worst")
        ->capture_default_str();
    add_privacy(e, eval_.privacy);
    add_limit(e, "--min-ap", eval_.least_ap, "Fail if a lane's AP is under this", 1);
    add_limit(e, "--max-loss", eval_.most_loss, "Fail if a lane's AP is more than this under the first lane's", 1);
    add_limit(e, "--budget", eval_.budget, "Fail if a lane's p95 time for a picture is over this many ms");

    CLI::App& v =
        command(app_, "validate", "Check one backend, or one file of a network, against another on identical crops",
                "validate --backend reference,cpu", [&] { return validate(validate_); });
    add_frame_options(v, validate_);
    v.add_flag("--json", validate_.json, "Print JSON");
    add_parts(v, validate_);
    const auto set_layers = [&](int64_t count) { validate_.layers = validate_.all_layers = count > 0; };
    v.add_flag_function("--layers,!--no-layers", set_layers,
                        "List every layer, and not only the worst; or compare none")
        ->take_last();
    add_limit(v, "--pass", validate_.tolerances.pass, "Outputs closer than this pass")->capture_default_str();
    add_limit(v, "--warn", validate_.tolerances.warn, "Outputs closer than this only warn")->capture_default_str();
    add_limit(v, "--max-error", validate_.tolerances.most,
              "Fail if outputs differ by more, whatever --pass and --warn say");
    add_limit(v, "--max-px", validate_.tolerances.pixels, "Fail if a seen joint moves by more pixels of the frame");

    CLI::App& r = command(app_, "report", "Write one page on how the lanes differ, and which to choose",
                          "report demo --backend cpu,ane-sim -o report.html", [&] { return report(report_); });
    add_lane_options(r, report_);
    add_parts(r, report_);
    r.add_option("source", report_.source, source_help);
    r.add_option("-o,--output", report_.output, "FILE.html or FILE.md")->required();
    r.add_option("--labels", report_.labels, "Keypoint labels for the source's pictures, as for eval");
    r.add_flag("--labelled-boxes", report_.labelled_boxes, "Score in the labels' boxes, in place of each lane's search")
        ->needs("--labels");
    r.add_option_function<std::string>(
         "--json", [&](const std::string& path) { report_.json = path; },
         "Save the figures in this file, or print them")
        ->expected(0, 1)
        ->type_name("[FILE]");
    add_privacy(r, report_.privacy);
    r.add_option("--baseline", report_.baseline, "Set the figures that an earlier --json saved beside these");
  }

  void add_tensor_commands() {
    CLI::App& i =
        command(app_, "infer", "Run only the network, on tensor files",
                "infer " + built_in_model.name + " --input @fill~f32~0.5 --output out", [&] { return infer(infer_); });
    i.add_option("model", infer_.model, model_help())->required();
    i.add_option("-i,--input", infer_.input, "A file, a numbered series, @fill~f32~0.5 or @repeat~N~FILE")->required();
    i.add_option("-o,--output", infer_.output, "The folder for the outputs")->required();
    i.add_option("-b,--backend", infer_.backend, "posescope backends lists them")->capture_default_str();
    i.add_option("--format", infer_.format, "Of the outputs")
        ->check(CLI::IsMember({"npy", "dat", "safetensors", "raw"}))
        ->capture_default_str();
    i.add_option("--output-type", infer_.output_type, "The outputs' element type")->capture_default_str();
    i.add_option("--tensor", infer_.tensors, "Also write this intermediate tensor; repeatable")
        ->allow_extra_args(false);
    add_raw_options(i, infer_.raw);
    add_threads(i, infer_.threads);

    CLI::App& d = command(app_, "diff", "Compare tensor files, or numbered series of them",
                          "diff a_%04d.npy b_%04d.dat --maxerr 1e-3", [&] { return diff(diff_); });
    d.add_option("a", diff_.a, "A file or series")->required();
    d.add_option("b", diff_.b, "A file or series")->required();
    add_limit(d, "--maxerr", diff_.max_error, "The largest absolute error allowed; with no limits, 0");
    add_limit(d, "--avgerr", diff_.mean_error, "The mean squared error allowed");
    d.add_option("--region", diff_.region, "A range per axis, such as 0,8:24,:");
    d.add_option("--tensor", diff_.tensor, "Which tensor, in a file with several");
    add_raw_options(d, diff_.raw);

    CLI::App& n = command(app_, "inspect", "List a model or tensor file, or show one tensor",
                          "inspect model.safetensors head.conv.bias", [&] { return inspect(subject_, tensor_, raw_); });
    n.add_option("file", subject_, "A model or a tensor file")->required();
    n.add_option("tensor", tensor_, "The tensor to show");
    add_raw_options(n, raw_);
  }

  void add_model_commands() {
    CLI::App& e = command(app_, "export", "Write a Core ML package or an ONNX network",
                          "export " + built_in_model.name + " -o pose.mlpackage",
                          [&] { return export_model(subject_, output_, precision_); });
    e.add_option("model", subject_, model_help())->required();
    e.add_option("-o,--output", output_, "FILE.mlpackage or FILE.onnx")->required();
    e.add_option("--precision", precision_, "An ONNX file is float32 unless this says otherwise; a package is float16")
        ->check(CLI::IsMember({"float32", "float16"}));

    CLI::App& m =
        command(app_, "models", "List the models, download one, or choose the default", "models", list_models);
    command(m, "pull", "Download a model from the Hugging Face hub", "models pull " + example_hub_name(),
            [&] { return pull_model(subject_); })
        .add_option("name", subject_, "One that posescope models lists, or like owner/model")
        ->required();

    command(m, "use", "Download a model, try it on a known picture, and make it your default", "models use rtmpose-m",
            [&] { return choose_default_model(subject_); })
        .add_option("name", subject_, model_help())
        ->required();

    command(app_, "backends", "List the backends, and why any can't run here", "backends --verbose", [&] {
      return list_backends(verbose_);
    }).add_flag("-v,--verbose", verbose_, "Add all that a bug report needs");
  }

  CLI::App app_{
      "Shows what a pose model sees, and what each processor makes of it. With no command, it opens the window.",
      "posescope"};
  std::function<int()> action_;
  WindowOptions window_;
  RunOptions run_;
  BenchOptions bench_;
  EvalOptions eval_;
  ValidateOptions validate_;
  ReportOptions report_;
  InferOptions infer_;
  DiffOptions diff_;
  RawOptions raw_;
  std::string subject_, tensor_, output_, precision_;
  SummaryOptions summary_;
  bool verbose_ = false;
};

}  // namespace

int command_line(int count, char** arguments) {
  // A closed pipe or a size limit then shows as a failed write, which is reported and cleaned up after.
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, SIG_IGN);
  allow_mapped_files();
  configure_media_libraries();
  // These name the settings, which commands read without an application.
  QCoreApplication::setOrganizationName("posescope");
  QCoreApplication::setApplicationName("posescope");
  try {
    const int status = CommandLine().execute(count, arguments);
    flush_output();
    return status;
  } catch (const std::exception& error) {
    say(std::string("posescope: ") + error.what());
    return stopped;
  }
}

}  // namespace posescope::app
