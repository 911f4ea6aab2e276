#pragma once

#include "importer/network_file.h"

// Many files end by choosing among their own results, with operators whose shapes depend on the picture. Such a file is
// cut before that choice, which is then made in plain code. Each function returns nothing for a file of another kind.
namespace posescope {

/// Returns MMDeploy's decoded boxes and their scores, from before its NMS.
std::vector<std::string> tensors_before_nms(const NetworkFile& file);

/// Returns the tensor in which Ultralytics' head joins the boxes, scores and joints of all its anchors.
std::optional<std::string> head_before_selection(const NetworkFile& file);

/// Returns MoveNet's weighted centres, and then the other three heads in the order in which it reads them.
std::vector<std::string> movenet_heads(const NetworkFile& file);

}  // namespace posescope
