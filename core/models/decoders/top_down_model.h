#pragma once

#include "models/model.h"
#include "pose/sampling.h"

// Top-down models see a person's box, which is widened to the shape of their input [1, 3, height, width] and enlarged.
namespace posescope {

constexpr float usual_padding = 1.25F;

/// A heatmap model's one output is [1, joints, height, width]. If the sampling reaches the last pixel, the cells do
/// too, as in UDP. If not, each lies at its stride's first pixel.
std::shared_ptr<PoseModel> heatmap_model(Graph graph, const Sampling& sampling, float padding);

/// A SimCC model's outputs are [1, joints, bins] for x, and the same for y.
std::shared_ptr<PoseModel> simcc_model(Graph graph, const Sampling& sampling, float padding);

}  // namespace posescope
