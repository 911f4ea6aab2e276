#include "models/files/settings.h"

#include <algorithm>
#include <fmt/ranges.h>

#include "base/error.h"
#include "base/text.h"

namespace posescope {
namespace {

const std::string own_metadata = "posescope.";

const std::vector<std::pair<std::string, std::string>> keys{
    {"order", "rgb or bgr"},
    {"mean", "one number or three, as in 123.7/116.3/103.5"},
    {"std", "one positive number or three, as in 58.4/57.1/57.4"},
    {"size", "WIDTHxHEIGHT, up to 4096"},
    {"padding", "how many times the person's box is enlarged, from 1 to 4"},
    {"grid", "udp if the heatmaps' corners lie on the crop's, or else stride"},
    {"peak", "what the network gives for a joint that it is sure of, or auto to measure that"},
    {"boxes", "centres if a box is its centre and size, or else corners"},
    {"unit", "pixels, fraction for coordinates from 0 to 1, or auto to measure that"},
    {"skeleton", "auto, " + join(skeleton_names(), ", ")},
    {"dataset", "the number for the network's second input, which is 0 for COCO"},
    {"precision", "file to round as a quantized file says, or float"}};

std::vector<std::string> choices_of(const std::string& key) {
  if (key == "order") return {"rgb", "bgr"};
  if (key == "grid") return {"udp", "stride"};
  if (key == "boxes") return {"centres", "corners"};
  if (key == "unit") return {"auto", "pixels", "fraction", "fraction/pixels", "pixels/fraction"};
  if (key == "precision") return {"file", "float"};
  if (key == "skeleton") return split("auto " + join(skeleton_names(), " "), ' ');
  return {};
}

std::string list_text(const Json& list) { return fmt::format("{}", fmt::join(list.get<std::vector<double>>(), "/")); }

void read_transform(const Json& transform, ModelSettings& settings) {
  const std::string type = transform.value("type", "");
  if (type == "Normalize") {
    settings["order"] = transform.value("to_rgb", true) ? "rgb" : "bgr";
    for (const char* key : {"mean", "std"}) settings[key] = list_text(transform.at(key));
  }
  const auto size = [&](const char* key, int width) {
    if (transform.contains(key) && transform[key].size() == 2)
      settings["size"] =
          fmt::format("{}x{}", transform[key].at(width).get<double>(), transform[key].at(1 - width).get<double>());
  };
  if (type == "Resize") size("size", 1);
  if (type.starts_with("TopDown")) size("image_size", 0);
  if (type == "TopDownGetBboxCenterScale") settings["padding"] = fmt::format("{}", transform.value("padding", 1.25));
}

}  // namespace

std::vector<double> numbers_in(std::string text) {
  std::erase_if(text, [](char c) { return std::string_view("[]() ").find(c) != std::string_view::npos; });
  std::ranges::replace_if(
      text, [](char c) { return c == ',' || c == 'x'; }, '/');
  std::vector<double> numbers;
  for (const std::string& part : split(text, '/')) numbers.push_back(parse_number(part).value_or(NAN));
  return numbers;
}

ModelSettings settings_in_pipeline(const Json& pipeline) {
  ModelSettings settings;
  try {
    for (const Json& task : pipeline.at("pipeline").at("tasks")) {
      for (const Json& transform : task.value("transforms", Json::array())) read_transform(transform, settings);
      const std::string decoder = task.value("params", Json::object()).value("type", "");
      if (decoder.ends_with("Heatmap")) settings["grid"] = decoder == "UDPHeatmap" ? "udp" : "stride";
    }
  } catch (const Json::exception&) {
    fail("this is not a pipeline as MMDeploy writes it");
  }
  return settings;
}

ModelSettings appended_metadata(std::string_view text) {
  std::string plain(text);
  std::erase_if(plain, [](unsigned char c) { return c <= ' ' || c == '"' || c == '\''; });
  ModelSettings metadata;
  for (const std::string key : {"task", "version", "imgsz", "kpt_shape", "end2end"}) {
    const size_t found = std::min(plain.find("," + key + ":"), plain.find("{" + key + ":"));
    if (found == std::string::npos) continue;
    const size_t start = found + key.size() + 2;
    const size_t end = plain[start] == '[' ? plain.find(']', start) + 1 : plain.find_first_of(",}", start);
    metadata[key] = plain.substr(start, end - start);
  }
  return metadata;
}

ModelSettings settings_in_metadata(const NetworkFile& file) {
  ModelSettings settings;
  for (const char* key : {"mean", "std"}) {
    if (!file.stated(key).empty()) settings[key] = fmt::format("{}", fmt::join(numbers_in(file.stated(key)), "/"));
  }
  if (const std::vector<double> size = numbers_in(file.stated("imgsz")); size.size() == 2)
    settings["size"] = fmt::format("{}x{}", size[1], size[0]);
  for (const auto& [key, help] : keys) {
    if (const std::string value = file.stated(own_metadata + key); !value.empty()) settings[key] = value;
  }
  return settings;
}

ModelSettings as_metadata(const ModelSettings& settings) {
  ModelSettings metadata;
  for (const auto& [key, value] : settings) metadata[own_metadata + key] = value;
  return metadata;
}

ModelSettings settings_of(const Sampling& sampling) {
  std::array<double, 3> mean{}, deviation{};
  for (size_t channel = 0; channel < 3; ++channel) {
    const size_t colour = sampling.bgr ? 2 - channel : channel;
    deviation[channel] = 1.0 / sampling.scale[colour];
    mean[channel] = 0 - sampling.offset[colour] * deviation[channel];
  }
  return {{"order", sampling.bgr ? "bgr" : "rgb"},
          {"mean", fmt::format("{:.6g}", fmt::join(mean, "/"))},
          {"std", fmt::format("{:.6g}", fmt::join(deviation, "/"))},
          {"grid", sampling.to_last_pixel ? "udp" : "stride"}};
}

std::vector<InputSetting> merge_settings(const ModelSettings& by_user, const ModelSettings& by_file,
                                         const ModelSettings& usual) {
  std::vector<InputSetting> settled;
  std::vector<std::string> names;
  for (const auto& [key, help] : keys) {
    if (!usual.contains(key)) continue;
    InputSetting& setting = settled.emplace_back(InputSetting{key, usual.at(key), help, false, false, choices_of(key)});
    if (by_user.contains(key))
      setting.value = by_user.at(key);
    else if (by_file.contains(key))
      setting.value = by_file.at(key);
    else
      setting.assumed = true;
    names.push_back(key);
  }
  for (const auto& setting : by_user) {
    if (!usual.contains(setting.first))
      fail("it has no setting '{}'; its settings are {}", setting.first, join(names, ", "));
  }
  return settled;
}

Preprocessing::Preprocessing(const std::vector<InputSetting>& settings) {
  std::vector<double> mean{0}, deviation{1};
  for (const InputSetting& setting : settings) {
    const std::string &key = setting.key, value = lower_case(setting.value);
    const std::vector<double> n = numbers_in(value);
    const auto expect = [&](bool valid) {
      if (!valid) fail("{} takes {}, not '{:.60}'", key, setting.help, setting.value);
    };
    const auto within = [&](double least, double most) {
      return std::ranges::all_of(n, [&](double x) { return x >= least && x <= most; });
    };
    if (key == "order") {
      expect(value == "rgb" || value == "bgr");
      sampling.bgr = value == "bgr";
    } else if (key == "grid") {
      expect(value == "udp" || value == "stride");
      sampling.to_last_pixel = value == "udp";
    } else if (key == "size") {
      expect(n.size() == 2 && within(shortest_side, longest_side) && n[0] == std::floor(n[0]) &&
             n[1] == std::floor(n[1]));
      size = cv::Size2d(n[0], n[1]);
    } else if (key == "peak") {
      expect(value == "auto" || (n.size() == 1 && within(1e-6, 1e6)));
      peak = value == "auto" ? 1 : static_cast<float>(n[0]);
    } else if (key == "boxes") {
      expect(value == "centres" || value == "corners");
      corners = value == "corners";
    } else if (key == "unit") {
      const std::vector<std::string> units = split(value, '/');  // Of two, the first is the boxes'.
      const auto is_unit = [](const std::string& unit) { return unit == "pixels" || unit == "fraction"; };
      expect(value == "auto" || (units.size() <= 2 && std::ranges::all_of(units, is_unit)));
      boxes_in_fractions = units.front() == "fraction";
      joints_in_fractions = units.back() == "fraction";
    } else if (key == "skeleton") {
      skeleton = value;
      std::erase_if(skeleton, [](char c) { return c == '-' || c == '_'; });
    } else if (key == "dataset") {
      expect(n.size() == 1 && within(0, 1000) && n[0] == std::floor(n[0]));
      dataset = static_cast<int64_t>(n[0]);
    } else if (key == "precision") {
      expect(value == "file" || value == "float");
      rounds = value == "file";
    } else if (key == "padding") {
      expect(n.size() == 1 && within(1, 4));
      padding = static_cast<float>(n[0]);
    } else {
      expect((n.size() == 1 || n.size() == 3) && within(key == "std" ? 1e-6 : -1e6, 1e6));
      if (key == "std")
        deviation = n;
      else
        mean = n;
    }
  }
  // torchvision states both for pixels from 0 to 1.
  const double unit = std::ranges::max(deviation) < 1 ? 255 : 1;
  if (unit > 1 && std::ranges::max(mean) > 1) fail("mean is in levels up to 255, but std is a fraction of 1");
  if (unit == 1 && std::ranges::max(deviation) > 1 && std::ranges::min(mean) > 0 && std::ranges::max(mean) < 1)
    fail("std is in levels up to 255, but mean is a fraction of 1");
  for (size_t channel = 0; channel < 3; ++channel) {
    const size_t colour = sampling.bgr ? 2 - channel : channel;
    const double spread = deviation[channel % deviation.size()];
    sampling.scale[colour] = static_cast<float>(1 / (unit * spread));
    sampling.offset[colour] = static_cast<float>(-mean[channel % mean.size()] / spread);
  }
}

}  // namespace posescope
