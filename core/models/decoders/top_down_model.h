#pragma once

#include "models/model.h"
#include "pose/sampling.h"

// Top-down models see a person's box, which is widened to the shape of their input and enlarged.
namespace posescope {

constexpr float usual_padding = 1.25F;

/// Says what goes around such a network.
struct TopDownSettings {
  Sampling sampling;
  float padding = usual_padding;
  float peak = 1;  // The network gives this for a joint that it is sure of, and scores are divided by it.
};

/// A heatmap model's one output is [1, joints, height, width]. If the sampling reaches the last pixel, the cells do
/// too, as in UDP. If not, each lies at its stride's first pixel.
std::shared_ptr<PoseModel> heatmap_model(Graph graph, const TopDownSettings& settings);

/// A SimCC model's outputs are [1, joints, bins] for x, and the same for y.
std::shared_ptr<PoseModel> simcc_model(Graph graph, const TopDownSettings& settings);

/// MoveNet's outputs are its four heads, at every fourth pixel and with their channels last: the weighted centres, the
/// heatmaps, each joint's offset from a centre, and its offset from its own cell.
std::shared_ptr<PoseModel> movenet_model(Graph graph, const TopDownSettings& settings);

}  // namespace posescope
