#pragma once

#include <map>

#include "tracking/cuts.h"
#include "tracking/identities.h"
#include "tracking/search_plan.h"

namespace posescope {

struct TrackerOptions {
  std::vector<Box> boxes;  // If there are boxes, they replace the search.
  int max_people = 0;      // With 0, the program's own limit holds.

  bool operator==(const TrackerOptions&) const = default;
};

/// A person is prominent if they are large, central and well seen.
float prominence(const Pose& person, cv::Size frame);

/// A face that belongs to no track, such as that of someone who is left out or mostly hidden.
struct StrayFace {
  Circle head;
  double since;
};

/// Holds what is known of the people from earlier frames. It runs no network, so any lane can go on from a copy.
class IdTracker {
 public:
  explicit IdTracker(TrackerOptions options = {})
      : options(std::move(options)), identities_(!this->options.boxes.empty()) {}

  TrackerOptions options;
  SearchPlan plan;
  std::vector<StrayFace> strays;
  std::vector<Track> bystanders;  // They cover someone whom the user chose, and are never reported.

  /// Returns the heads of these people and of the strays and bystanders.
  std::vector<Circle> heads_with(const std::vector<Track>& people) const;

  /// Returns the people of the last frame.
  const std::vector<Track>& people() const { return people_; }

  /// Returns the people who were seen lately but are not among `present`, moved to where they should be by now.
  std::vector<Track> missing(const std::vector<Track>& present, double time) const {
    return identities_.missing(present, time);
  }

  /// Returns how like the person with this id some colours are. They must be present or missing.
  float likeness_to(int id, const Appearance& colours) const { return identities_.likeness_to(id, colours); }

  /// Counts the frames since the last cut.
  int64_t frames() const { return frames_; }

  /// Returns how many people are tracked at most.
  size_t places() const;

  /// Returns the size in pixels under which nobody could take the place of one of `people`.
  float least_size(const std::vector<Track>& people, cv::Size frame) const;

  /// Takes a frame before its people are searched for. If it starts a new shot, nobody is tracked into it.
  void notice_cut(const cv::Mat& image);

  /// Takes the people of the next frame, and returns the main ones with their ids, in that order. Those who were seen
  /// through someone's crop come with that id.
  std::vector<Track> update(std::vector<Track> people, const cv::Mat& image, double time);

  /// Notes that the next frame has nothing to do with the last, as with a new picture or a jump in a video.
  void cut();

 private:
  void keep_main_subjects(std::vector<Track>& people, cv::Size frame, double time);

  CutFinder cuts_;
  Identities identities_;
  std::vector<Track> people_;
  std::map<int, double> challenges_;  // Each of these ids has outweighed the holder of a place since this time.
  int64_t frames_ = 0;
};

}  // namespace posescope
