#pragma once

#include "models/decoders/box_model.h"

// The makers' models that see a whole frame or tile. Each fails unless the outputs have the shapes that it says.
namespace posescope {

/// Says how an export from Ultralytics is to be read.
struct YoloLayout {
  int64_t joints = 0, fields = 3;  // Each joint has this many numbers. With no joints, the model is a detector.
  bool as_detector = false;        // The joints are there, but only the boxes are wanted.
  bool corners = false;            // A box is two corners, and not its centre and size.
  bool end_to_end = false;         // The network gives each person once, so no NMS is needed.
  bool boxes_in_fractions = false, joints_in_fractions = false;  // Coordinates run from 0 to 1.
};

/// Tells whether a YOLO with an input of this size may have so many anchors.
bool is_anchor_count(int64_t anchors, cv::Size input);

/// Reads Ultralytics' output [1, 4 + classes + joints × fields, anchors], or the same with the anchors first.
std::shared_ptr<Model> yolo_model(Graph graph, const Sampling& sampling, const YoloLayout& layout);

/// Reads the output [1, anchors, 5 + classes], as YOLOX's makers export it.
std::shared_ptr<Model> yolox_model(Graph graph, const Sampling& sampling);

/// Reads the outputs of corners [1, anchors, 4] and scores [1, anchors, classes].
std::shared_ptr<Model> corners_model(Graph graph, const Sampling& sampling);

/// Gives a box's corners in place of joints, so that `bench` and `validate` can take a detector as their model.
std::shared_ptr<PoseModel> detector_on_trial(std::shared_ptr<const BoxModel> finder);

}  // namespace posescope
