#include "base/json.h"
#include "base/output_file.h"
#include "results/formats.h"

namespace posescope {
namespace {

OrderedJson to_json(const Person& person) {
  OrderedJson keypoints = OrderedJson::array();
  for (const Keypoint& k : person.keypoints)
    keypoints.push_back({rounded(k.at.x, 1e3), rounded(k.at.y, 1e3), rounded(k.score, 1e4)});
  const Box& box = person.box;
  return {{"id", person.id},
          {"score", rounded(person.score, 1e4)},
          {"box", {rounded(box.x, 10), rounded(box.y, 10), rounded(box.width, 10), rounded(box.height, 10)}},
          {"keypoints", keypoints}};
}

class JsonlWriter final : public Writer {
 public:
  JsonlWriter(const fs::path& path, const Header& header) : file_(path), size_(header.source.size) {
    OrderedJson lanes = OrderedJson::array();
    for (const LaneInfo& lane : header.lanes) {
      lanes.push_back({{"model", lane.model},
                       {"backend", lane.backend},
                       {"joints", lane.skeleton->joints},
                       {"edges", lane.skeleton->edges}});
      if (!lane.detector.empty()) lanes.back()["detector"] = lane.detector;
      if (!lane.caveat.empty()) lanes.back()["caveat"] = lane.caveat;
    }
    const SourceInfo& source = header.source;
    put({{"format", "posescope"},
         {"version", 1},
         {"source",
          {{"name", source.name}, {"width", source.size.width}, {"height", source.size.height}, {"fps", source.fps}}},
         {"lanes", lanes}});
  }

  void write(const Result& result) override {
    OrderedJson line{{"frame", result.frame.index}, {"time", rounded(result.frame.time, 1e6)}, {"lane", result.lane}};
    if (!result.frame.file.empty()) line["file"] = result.frame.file;
    if (const cv::Size size = result.frame.size(); !size.empty() && size != size_)
      line.update({{"width", size.width}, {"height", size.height}});
    line["people"] = OrderedJson::array();
    for (const Person& person : result.people) line["people"].push_back(to_json(person));
    const Timing& ms = result.ms;
    line["ms"] = {{"total", rounded(ms.total, 100)},
                  {"search", rounded(ms.search, 100)},
                  {"crop", rounded(ms.crop, 100)},
                  {"network", rounded(ms.network, 100)},
                  {"decode", rounded(ms.decode, 100)}};
    put(line);
    file_.publish();
  }

  std::string finish(Ending ending) override { return file_.commit(ending); }

 private:
  void put(const OrderedJson& line) {
    file_.write(to_text(line) + "\n");
    file_.flush();
  }

  OutputFile file_;
  cv::Size size_;
};

}  // namespace

Format jsonl_format() { return {"jsonl", {".jsonl"}, "Results", false, make_writer<JsonlWriter>}; }

}  // namespace posescope
