#include "models/mediapipe/face_detector.h"

#include "models/mediapipe/blazepose.h"
#include "tflite/reader.h"

namespace posescope {

FaceDetector::FaceDetector() : graph(read_tflite(bundled_network("face_detection_full_range_sparse.tflite"))) {}

}  // namespace posescope
