#pragma once

#include "hindsight/tracklets.h"
#include "models/model.h"

namespace posescope {

/// Follows people backwards from where they were found, and through their gaps. It takes the frames from the last to
/// the first.
class Follower {
 public:
  Follower(const PoseModel& model, const Tracklets& tracklets) : model_(model), tracklets_(tracklets) {}

  /// Takes the forward pass's people of a frame, and gives them the ids of the joined tracks.
  void identify(std::vector<Detection>& people, const Frame& frame);

  /// Tells whether anyone is to be sought in that frame.
  bool misses_anyone(const Frame& frame) const;

  /// Returns those whom the forward pass missed in that frame. `later` is the picture that follows it.
  std::vector<Detection> find(std::vector<Detection> present, const Frame& frame, const cv::Mat& later,
                              const RunBatch& run);

  /// Notes that the frame before has nothing to do with this one.
  void cut() { leads_.clear(); }

  /// Returns the id of the person whom this one has turned out to be.
  int final_id(int id) const;

 private:
  /// Somebody who was seen in a later frame.
  struct Lead {
    Detection last;   // This is their earliest pose so far.
    Detection clear;  // This is the earliest one without doubt, whose crop still has the right size.
    Course course;
    std::optional<Heading> before;         // The forward pass had lost them here.
    std::optional<Appearance> appearance;  // It is known only while they are sought.
    double seen = 0, sure = 0, tried = 0;

    bool is_in_a_gap() const { return before && seen - before->time <= longest_gap; }
    Point expected_at(double time) const;
  };

  bool is_sought(const Lead& lead, const Frame& frame) const;
  void note(Lead& lead, const Detection& person, double time) const;
  std::optional<Detection> seek(const Lead& lead, const std::vector<Detection>& present, const Frame& frame,
                                const RunBatch& run) const;

  const PoseModel& model_;
  const Tracklets& tracklets_;
  std::map<int, Lead> leads_;
  std::map<int, double> last_seen_;  // Each id's track ends at this time.
  std::map<int, int> same_as_;
  double later_time_ = INFINITY, time_ = INFINITY;
};

}  // namespace posescope
