#pragma once

#include "models/model.h"
#include "pose/sampling.h"

// These models see a whole frame or tile, letterboxed into their input [1, 3, height, width] and padded with grey. Each
// fails unless the outputs have the shapes that it says.
namespace posescope {

/// Reads Ultralytics' output [1, 4 + classes + joints × fields, anchors]. With no joints, the model is a detector.
std::shared_ptr<PoseModel> yolo_model(Graph graph, const Sampling& sampling, int64_t joints, int64_t fields);

/// Reads the output [1, anchors, 5 + classes], as YOLOX's makers export it.
std::shared_ptr<PoseModel> yolox_model(Graph graph, const Sampling& sampling);

/// Reads the outputs of corners [1, anchors, 4] and scores [1, anchors, classes].
std::shared_ptr<PoseModel> corners_model(Graph graph, const Sampling& sampling);

}  // namespace posescope
