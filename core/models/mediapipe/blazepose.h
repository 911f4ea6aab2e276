#pragma once

#include "models/detector.h"
#include "models/families.h"

namespace posescope {

/// This is the name of the built-in model and of its detector, and the crop convention of every landmark network.
inline const std::string blazepose = "blazepose";

Family blazepose_family();
DetectorKind blazepose_detector();

/// Makes a model from a lite, full or heavy landmark network.
/// A landmark network is known by an output of this shape.
inline const Shape blazepose_landmarks_shape{1, 195};

std::shared_ptr<PoseModel> blazepose_model(const Graph& network);

/// Returns one of the networks that come with the program. Fails if it is missing.
fs::path bundled_network(const std::string& file);

/// Tells whether the name is that of a .task file, which is MediaPipe's bundle of a detector and a landmark network.
bool is_task_file(const std::string& name);

/// Reads the built-in detector, or that of a .task file.
Graph read_pose_detector(const std::string& name);

/// Returns the output of this shape. Fails if there is none.
ValueId blazepose_output(const Graph& network, const Shape& shape);

/// Returns the square around a body, from the middle of its hips and a point on the circle that holds it, which is put
/// on top.
Crop body_crop(Point hips, Point top);

}  // namespace posescope
