#include "models/face_detector.h"

#include "models/blazepose.h"
#include "models/tflite.h"

namespace posescope {

FaceDetector::FaceDetector() : graph(read_tflite(bundled_network("face_detection_full_range_sparse.tflite"))) {}

}  // namespace posescope
