#include "inference/face_finder.h"

#include "inference/lane.h"
#include "models/mediapipe/face_detector.h"
#include "pose/heads.h"

namespace posescope {
namespace {

/// Returns square tiles that hold every body. People who stand close together share one.
std::vector<Crop> tiles_over(const std::vector<Detection>& people, cv::Size frame) {
  std::vector<Crop> tiles;
  for (const Detection& person : people) {
    const Box body = expanded(person.box, 2 * head_of(person).radius) & Box(cv::Rect({}, frame));
    const float side = std::max(body.width, body.height);
    const auto serves = [&](const Crop& tile) {
      const Box square = expanded({tile.centre, cv::Size2f()}, tile.size.width / 2);
      return (square & body).area() > 0.99F * body.area() && tile.size.width < 1.5F * side;
    };
    if (!body.empty() && std::ranges::none_of(tiles, serves)) tiles.push_back({centre_of(body), {side, side}});
  }
  return tiles;
}

class FaceFindingWriter final : public Writer {
 public:
  explicit FaceFindingWriter(std::unique_ptr<Writer> writer) : writer_(std::move(writer)) {}

  void write(const Result& result) override {
    Result searched = result;
    searched.faces = find_faces(result.frame.image, result.people);
    writer_->write(searched);
  }
  std::string finish(Ending ending) override { return writer_->finish(ending); }

 private:
  std::unique_ptr<Writer> writer_;
};

}  // namespace

std::vector<Circle> find_faces(const cv::Mat& image, const std::vector<Detection>& people) {
  static const FaceDetector detector;
  static Runner runner(detector.graph, find_backend("cpu"), {.threads = 1});
  static std::mutex in_use;
  const auto run = [](const Graph&, const Batch& batch) {
    const std::lock_guard lock(in_use);
    for (size_t i = 0; i < batch.size; ++i) {
      batch.fill(i, runner.inputs[0]);
      runner.run();
      batch.read(i, runner.outputs);
    }
  };
  std::vector<Circle> faces;
  for (const AnchorBox& hit : detector.detect(image, tiles_over(people, image.size()), run))
    faces.push_back(head_around(hit.box));
  return faces;
}

void find_faces_before_drawing(std::vector<Format>& formats) {
  for (Format& format : formats) {
    if (!format.draws) continue;
    format.open = [open = format.open](const fs::path& path, const Header& header) {
      return std::make_unique<FaceFindingWriter>(open(path, header));
    };
  }
}

}  // namespace posescope
