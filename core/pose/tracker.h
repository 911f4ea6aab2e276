#pragma once

#include <functional>

#include "pose/identities.h"
#include "pose/search.h"

namespace posescope {

struct Detection {
  float score;
  Box face;
  Crop body;
};

/// The networks, bound to one frame.
struct Vision {
  std::function<std::vector<Detection>(const Crop& tile)> detect;
  std::function<Person(const Crop& body)> examine;      // with the search's own landmark network
  std::function<Person(const Person& examined)> adopt;  // the same person, as the lane's model sees them
  std::function<Person(const Person& before)> follow;
  std::function<Person(const Box& box)> look_in;
};

struct TrackerOptions {
  std::vector<Box> boxes;  // in place of the search
  int max_people = 0;      // 0 for no limit
};

/// Finds people, and follows each from frame to frame through the crop that their last pose gives.
class Tracker {
 public:
  explicit Tracker(TrackerOptions options = {}) : options_(std::move(options)) {}

  /// The people of the next frame, in the order of their ids.
  std::vector<Person> update(const Vision& vision, const cv::Mat& image, double time);

  /// The next frame has nothing to do with the last: a new picture, or a jump in a video.
  void cut();

 private:
  std::vector<Person> follow(const Vision& vision) const;
  void search(const Vision& vision, cv::Size frame, double time, std::vector<Person>& people);
  bool full(const std::vector<Person>& people) const {
    return options_.max_people > 0 && std::ssize(people) >= options_.max_people;
  }

  TrackerOptions options_;
  SearchPlan plan_;
  Identities identities_;
  std::vector<Person> people_;
  int64_t frames_ = 0;  // since the last cut
};

}  // namespace posescope
