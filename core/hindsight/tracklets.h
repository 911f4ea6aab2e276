#pragma once

#include <deque>
#include <map>

#include "frame/frame.h"
#include "hindsight/joining.h"

namespace posescope {

/// Cuts the forward pass's tracks wherever they may have changed hands, and joins the pieces anew.
class Tracklets {
 public:
  /// People whom the user has `chosen` keep their ids.
  explicit Tracklets(bool chosen) : chosen(chosen) {}

  bool chosen;

  /// Takes the people of each frame in turn.
  void see(const std::vector<Detection>& people, const Frame& frame);
  /// Nobody is joined across this. The clip's last frame needs it too.
  void end_shot();

  /// Returns the stretch that holds the pose which had this id in this frame.
  const Stretch& stretch_of(int forward_id, int64_t frame) const;

 private:
  struct Sighting {
    int64_t frame;
    Spot spot;
    Appearance appearance;
    bool crowded;
  };
  /// A track of the forward pass that is still in sight.
  struct Open {
    std::optional<Tracklet> tracklet;
    std::deque<Sighting> waiting;  // A change of colours is told by what comes after it.
  };

  static bool changes_hands(const Open& open);
  void take_oldest(int id, Open& open);
  void close(int id, Open& open);
  void shelve(std::optional<Tracklet>& tracklet);
  void retire(double before);

  std::map<int, Open> open_;
  std::vector<Tracklet> closed_;
  std::map<std::pair<int, int64_t>, Stretch> stretches_;  // By their forward id and first frame.
  std::map<int, int> stretch_counts_;
  int people_ = 0;
  double retired_ = 0;
};

}  // namespace posescope
