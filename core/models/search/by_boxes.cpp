#include "models/search/by_boxes.h"

#include <numbers>

#include "models/search/search.h"
#include "pose/pose_nms.h"

namespace posescope {
namespace {

/// The thresholds of the search by boxes. They were set by trial, on the clips that docs/performance.md lists.
constexpr struct BoxThresholds {
  double light_flops = 2e9;  // A network up to this size keeps the periods below. A larger one's grow with it.
  double frame_period = 0.1, longest_frame_period = 2;        // In seconds. The whole frame is where newcomers show.
  Tiling::Scale large_tiles{0.57F, 1}, small_tiles{0.3F, 4};  // They cover a long side in three and five steps.
  float least_tile = 0.75F;    // Even a tile of this share of the input finds more people, since each is enlarged.
  float tile_edge = 0.01F;     // A box that ends within this share of a tile's side was cut by it.
  float same_body_iou = 0.6F;  // A box that overlaps a track more is that person's, as in the network's own NMS.
  float bottom_edge = 0.97F;   // A box that ends under this share of the frame may be cut off by it.
  float half_body = 2.2F, head_only = 5;  // The body is then so many times as tall, if the box holds no more than that.
  float least_missing_px = 32;            // Someone missing is sought in a tile of twice their size, or twice this.
  float both_sure = 0.4F, plain_box = 0.75F;  // A track starts on this product of both scores, or on such a box alone.
  double patience = 1, patience_in_periods = 3;  // A doubtful track may lack a box for the longer of these.
} by_boxes;

class BoxSearch : Search {
 public:
  BoxSearch(const SearchSubject& subject, const Detector& detector)
      : Search(subject, detector),
        patience_(std::max(by_boxes.patience, by_boxes.patience_in_periods * detector.tiling.scales[0].period)) {}

  void find_people() {
    // The last joints that were seen may be few, so the crop counts too.
    const auto tile_side = [](const Track& missing) {
      return 2 * std::max({size_of(missing), by_boxes.least_missing_px, missing.next_crop.size.height});
    };
    std::vector<Track> returned;
    const std::vector<Candidate> candidates = look(tile_side, returned);
    for (const Candidate& candidate : candidates) renew_doubtful_track(candidate);
    std::erase_if(people, [&](const Track& person) {
      return doubtful(person) && (frame.time - person.last_confirmed > patience_ || !partly_clear(person));
    });
    for (Track& person : people) {
      if (!doubtful(person)) person.last_confirmed = frame.time;
    }
    for (const Track& person : newcomers(candidates, returned)) {
      if (may_start(person, candidates)) people.emplace_back(person).last_confirmed = frame.time;
    }
  }

 private:
  /// A bush or a dummy half convinces both networks, and a video gives it a chance in every frame. A person's turn will
  /// come when they are seen better.
  bool may_start(const Track& person, const std::vector<Candidate>& candidates) const {
    if (frame.still || person.id || person.score >= by_boxes.both_sure) return true;
    const auto is_there = [&](const Box& box) { return iou(body_box(person), box) >= same_person_iou; };
    const auto is_plain = [&](const Candidate& one) { return one.score >= by_boxes.plain_box && is_there(one.box); };
    const auto is_expected = [&](const Track& lost) { return is_there(body_box(lost)); };
    return std::ranges::any_of(candidates, is_plain) || std::ranges::any_of(missing(), is_expected);
  }

  /// Crops that are made from poorly seen joints shrink, or settle on furniture. So such a track takes the box.
  void renew_doubtful_track(const Candidate& candidate) {
    const auto fit = [&](const Track& person) { return iou(body_box(person), candidate.box); };
    const auto held = std::ranges::max_element(people, {}, fit);
    if (held == people.end() || fit(*held) < same_person_iou) return;
    if (!doubtful(*held) || held->last_confirmed == frame.time) return;
    std::vector<Track> others = people;
    others.erase(others.begin() + (held - people.begin()));
    if (std::optional<Track> anew = confirm(candidate, others)) {
      anew->id = held->id;
      anew->last_confirmed = frame.time;
      *held = std::move(*anew);
    }
  }

  double patience_;
};

/// Tells whether a box ends at a side of the tile that is not the frame's, and so may hold only part of someone.
bool cut_off(const Box& box, const Crop& tile, cv::Size frame) {
  const Box seen(tile.to_frame({0, 0}), tile.size), inner = expanded(seen, -by_boxes.tile_edge * tile.size.width);
  const Point end = cv::Point(frame);
  return (box.x < inner.x && seen.x > 1) || (box.y < inner.y && seen.y > 1) ||
         (box.br().x > inner.br().x && seen.br().x < end.x - 1) ||
         (box.br().y > inner.br().y && seen.br().y < end.y - 1);
}

class BoxDetector final : public BodyDetector {
 public:
  BoxDetector(std::shared_ptr<const BoxModel> finder, std::shared_ptr<const PoseModel> model)
      : BodyDetector(std::move(model)), finder_(std::move(finder)) {
    const double cost = std::max(1.0, finder_->graph.flops() / by_boxes.light_flops);
    const cv::Size size = picture_size(finder_->graph);
    tiling.scales = {{1, by_boxes.frame_period}, by_boxes.large_tiles, by_boxes.small_tiles};
    for (Tiling::Scale& scale : tiling.scales) scale.period *= cost;
    tiling.missing_period = tiling.scales[0].period;
    tiling.scales[0].period = std::min(tiling.scales[0].period, by_boxes.longest_frame_period);
    tiling.least_side = by_boxes.least_tile * static_cast<float>(std::max(size.width, size.height));
    tiling.tiles_a_second /= cost;
    input_settings = finder_->input_settings;
    proof = finder_->proof;
    file_bytes = finder_->file_bytes;
  }

  std::vector<const Graph*> networks() const override { return {&finder_->graph}; }

  void keep_meaningful(std::span<const Tensor> outputs) const override { finder_->keep_meaningful(outputs); }

  std::vector<Candidate> detect(const cv::Mat& image, std::span<const Crop> tiles, const RunBatch& run) const override {
    const Box frame(Point(), cv::Size2f(image.size()));
    std::vector<Crop> crops;
    for (const Crop& tile : tiles) {
      if (const Box seen = Box(tile.to_frame({0, 0}), tile.size) & frame; seen.width >= 1 && seen.height >= 1)
        crops.push_back(finder_->crop_around(seen));
    }
    const auto fill = [&](const Crop& crop, const Tensor& input) { finder_->fill_input(image, crop, input); };
    return run_on_crops(run, finder_->graph, crops, fill, [&](const Crop& crop, std::span<const Tensor> outputs) {
      std::vector<Candidate> found;
      // Each tile is one more chance of a false alarm, so only the whole frame's boxes count by themselves.
      const bool is_whole = crop == finder_->crop_of_frame(image);
      for (const ScoredBox& hit : finder_->boxes(finder_->by_name(outputs), crop, finder_->keep_score)) {
        if ((hit.box & frame).empty() || cut_off(hit.box, crop, image.size())) continue;
        found.push_back({.score = hit.score, .box = hit.box, .sure = is_whole && hit.score >= finder_->start_score});
      }
      return found;
    });
  }

  bool explains(const Detection& person, const Candidate& candidate) const override {
    return iou(body_box(person), candidate.box) > by_boxes.same_body_iou;
  }

  std::optional<Detection> confirm(const cv::Mat& image, const Candidate& candidate,
                                   const std::vector<Detection>& known, const RunBatch& run) const override {
    if (candidate.crop) return Detector::confirm(image, candidate, known, run);
    Detection person = infer_in(image, candidate.box, run);
    if (candidate.sure) person = turned_upright(std::move(person), image, candidate.box, run);
    const float needed = candidate.sure ? model_->keep_score : model_->start_score;
    if (!(person.score >= needed) || !partly_clear(person) || is_duplicate(person, known)) return std::nullopt;
    person.score *= candidate.score;
    return person;
  }

 private:
  /// A model that places its own crop wants room for a whole body. So where the frame cuts the box off below, it is
  /// also tried as the upper part of one, and as only the head.
  Detection infer_in(const cv::Mat& image, const Box& box, const RunBatch& run) const {
    std::vector<Crop> crops{model_->crop_around(box)};
    if (!model_->places_own_crop) return model_->infer_one(image, crops[0], run);
    if (box.br().y > by_boxes.bottom_edge * static_cast<float>(image.rows)) {
      for (const float times : {by_boxes.half_body, by_boxes.head_only})
        crops.push_back(model_->crop_around({box.x, box.y, box.width, box.height * times}));
    }
    const Detection best = std::ranges::max(model_->infer(image, crops, run), {}, &Detection::score);
    return model_->infer_one(image, best.next_crop, run);
  }

  /// A box doesn't say which way up its person is. So where the pose is in doubt, they may be lying or inverted.
  Detection turned_upright(Detection person, const cv::Mat& image, const Box& box, const RunBatch& run) const {
    if (person.score >= model_->start_score) return person;
    constexpr float half_turn = std::numbers::pi_v<float>;
    const bool is_wide = box.width > box.height;
    const Point across = is_wide ? Point(box.height, box.width) : Point(box.size());
    Crop crop = model_->crop_around({centre_of(box) - across / 2, cv::Size2f(across)});
    for (const float angle : is_wide ? std::vector{half_turn / 2, -half_turn / 2} : std::vector{half_turn}) {
      crop.angle = angle;
      Detection turned = model_->infer_one(image, crop, run);
      if (turned.score >= std::max(model_->clear_score(), person.score)) person = std::move(turned);
    }
    return person;
  }

  std::shared_ptr<const BoxModel> finder_;
};

}  // namespace

void BodyDetector::search(const SearchSubject& subject) const { BoxSearch(subject, *this).find_people(); }

std::shared_ptr<Detector> box_detector(std::shared_ptr<const BoxModel> finder, std::shared_ptr<const PoseModel> model) {
  return std::make_shared<BoxDetector>(std::move(finder), std::move(model));
}

}  // namespace posescope
