#pragma once

#include "base/json.h"
#include "importer/network_file.h"
#include "models/families.h"
#include "pose/sampling.h"

// These settings say how a network wants its pixels, and what its outputs mean. Every source of them gives the same
// texts that a user would write.
namespace posescope {

/// These bound the picture that a network takes.
constexpr int shortest_side = 2, longest_side = 4096;
constexpr bool is_side(int64_t pixels) { return pixels >= shortest_side && pixels <= longest_side; }

ModelSettings settings_in_pipeline(const Json& pipeline);
/// Reads what Ultralytics appends to a TFLite file, which is JSON, or in older files a Python dictionary.
ModelSettings appended_metadata(std::string_view text);
ModelSettings settings_in_metadata(const NetworkFile& file);

/// Returns the metadata that `export` writes, and that `settings_in_metadata` reads.
ModelSettings as_metadata(const ModelSettings& settings);
ModelSettings settings_of(const Sampling& sampling);

/// Fails on a key that `usual` lacks. What neither the user nor the file says is taken from `usual`.
std::vector<InputSetting> merge_settings(const ModelSettings& by_user, const ModelSettings& by_file,
                                         const ModelSettings& usual);

/// Holds the settings as numbers. Fails on a value that makes no sense.
struct Preprocessing {
  explicit Preprocessing(const std::vector<InputSetting>& settings);

  Sampling sampling;
  cv::Size size;
  float padding = 1, peak = 1;
  bool corners = false, boxes_in_fractions = false, joints_in_fractions = false;
  std::string skeleton = "auto";
  int64_t dataset = 0;
  bool rounds = true;
};

/// Returns the numbers in a text like "[17, 3]" or "1/2/3". Anything else in it gives NaN.
std::vector<double> numbers_in(std::string text);

}  // namespace posescope
