#include "pose/tracker.h"

#include <algorithm>

namespace posescope {
namespace {

constexpr float start_score = 0.5F, keep_score = 0.2F;
constexpr float hopeless_score = 0.02F;  // after a first look, not worth a second

float size_of(const Person& person) { return std::max(person.box.width, person.box.height); }

/// Whether two poses are of one body: most joints that both see lie close together. Boxes alone would also merge
/// someone who stands in front of another.
bool same_body(const Person& a, const Person& b) {
  const float reach = 0.15F * std::max(size_of(a), size_of(b));
  const std::vector<float> distances = joint_distances(a, b);
  if (distances.empty()) return (a.box & b.box).area() > 0.5F * std::max(a.box.area(), b.box.area());
  return 2 * std::ranges::count_if(distances, [&](float distance) { return distance < reach; }) > std::ssize(distances);
}

/// Whether a pose is a poor second reading of a body, such as one upside down: it lies inside a better one's box, and
/// is either turned against it or far worse. Someone behind another is neither.
bool echoes(const Person& person, const Person& better) {
  const float margin = 0.05F * size_of(better);
  const Box box = better.box - Point(margin, margin) + cv::Size2f(2 * margin, 2 * margin);
  const auto inside = std::ranges::count_if(person.keypoints, [&](const Keypoint& k) { return box.contains(k.at); });
  const bool inverted = std::cos(person.crop.angle - better.crop.angle) < 0;
  return person.score < (inverted ? 1 : 0.5F) * better.score && 5 * inside >= 4 * std::ssize(person.keypoints);
}

bool among(const Person& person, const std::vector<Person>& people) {
  return std::ranges::any_of(people,
                             [&](const Person& other) { return same_body(person, other) || echoes(person, other); });
}

bool has_face(const Person& person, const Box& face) {
  const Keypoint* nose = person.joint("nose");
  const Point centre = (face.tl() + face.br()) / 2;
  return nose != nullptr ? cv::norm(nose->at - centre) < 0.5F * face.width : person.box.contains(centre);
}

/// The best pose of each body.
std::vector<Person> distinct(std::vector<Person> people) {
  std::ranges::stable_sort(people, std::greater(), &Person::score);
  std::vector<Person> kept;
  for (Person& person : people) {
    if (!among(person, kept)) kept.push_back(std::move(person));
  }
  return kept;
}

}  // namespace

void Tracker::cut() {
  plan_ = {};
  identities_.forget();
  people_.clear();
  frames_ = 0;
}

std::vector<Person> Tracker::follow(const Vision& vision) const {
  std::vector<Person> people;
  for (const Person& before : people_) {
    Person now = vision.follow(before);
    now.id = before.id;
    if (now.score >= keep_score) people.push_back(std::move(now));
  }
  return distinct(std::move(people));
}

void Tracker::search(const Vision& vision, cv::Size frame, double time, std::vector<Person>& people) {
  std::vector<Crop> tiles = plan_.next(frame, time), bodies;
  // One missing person a frame gets a closer look, where they should be.
  if (const std::vector<Person> missing = identities_.missing(people, time); !missing.empty()) {
    const Person& person = missing[frames_ % std::ssize(missing)];
    const Point centre = (person.box.tl() + person.box.br()) / 2;
    tiles.push_back({centre, cv::Size2f(2, 2) * std::max(size_of(person), 32.0F)});
    bodies.push_back({person.next.centre, cv::Size2f(1, 1) * person.next.size.height, person.next.angle});
  }

  std::vector<Person> found;
  const auto examine = [&](const Crop& body) {
    Person person = vision.examine(body);
    if (!(person.score >= hopeless_score) || among(person, people)) return;
    person = vision.examine(person.next);  // the detector's crop is rough
    if (person.score >= start_score && !among(person, people)) found.push_back(std::move(person));
  };
  for (const Crop& body : bodies) examine(body);

  std::vector<Detection> detections;
  for (const Crop& tile : tiles) std::ranges::move(vision.detect(tile), std::back_inserter(detections));
  std::ranges::stable_sort(detections, std::greater(), &Detection::score);
  for (const Detection& detection : detections) {
    const auto explains = [&](const Person& person) { return has_face(person, detection.face); };
    if (std::ranges::none_of(people, explains) && std::ranges::none_of(found, explains)) examine(detection.body);
  }

  for (const Person& person : distinct(std::move(found))) {
    if (!full(people)) people.push_back(vision.adopt(person));
  }
}

std::vector<Person> Tracker::update(const Vision& vision, const cv::Mat& image, double time) {
  std::vector<Person> people = follow(vision);
  if (options_.boxes.empty()) {
    if (!full(people)) search(vision, image.size(), time, people);
  } else if (frames_ == 0) {
    for (const Box& box : options_.boxes) people.emplace_back(vision.look_in(box)).given = box;
  } else {
    for (const Person& before : identities_.missing(people, time)) {
      Person again = vision.follow(before);
      if (again.score >= start_score && !among(again, people)) people.push_back(std::move(again));
    }
  }
  ++frames_;
  identities_.assign(people, image, time);
  std::ranges::sort(people, {}, &Person::id);
  return people_ = people;
}

}  // namespace posescope
