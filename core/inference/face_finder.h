#pragma once

#include "results/formats/formats.h"

// Privacy has its own search for faces. It goes by the picture, so it works whatever found the people and whoever was
// left out.
namespace posescope {

/// Returns the faces on and around the people's bodies. It runs on the CPU, and is safe on any thread.
std::vector<Circle> find_faces(const cv::Mat& image, const std::vector<Detection>& people);

/// Makes the formats that show frames find the faces in each first, as `Privacy::faces` needs.
void find_faces_before_drawing(std::vector<Format>& formats);

}  // namespace posescope
