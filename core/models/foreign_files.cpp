#include "models/foreign_files.h"

#include <algorithm>
#include <vector>

#include "base/error.h"

namespace posescope {
namespace {

struct ForeignKind {
  std::vector<std::string> extensions;
  std::string what, remedy;
};

const ForeignKind* foreign_kind(const fs::path& path) {
  const std::string from_source = "Use the ONNX or TFLite file that it was made from, or export one from the original";
  static const std::vector<ForeignKind> kinds{
      {{".pt", ".pth", ".ckpt", ".torchscript"},
       "a PyTorch checkpoint, which only PyTorch can run",
       "Export it to ONNX: for Ultralytics with yolo export model=FILE format=onnx, for MMPose with MMDeploy, and "
       "otherwise with torch.onnx.export"},
      {{".mlpackage", ".mlmodel", ".mlmodelc"},
       "a Core ML model, which posescope writes but does not read",
       "Export the original to ONNX, for Ultralytics with yolo export model=FILE.pt format=onnx. posescope then builds "
       "its own package for the Neural Engine"},
      {{".pb", ".h5", ".keras"},
       "a TensorFlow or Keras model",
       "Convert it to TFLite with tf.lite.TFLiteConverter, or to ONNX with tf2onnx"},
      {{".pdmodel", ".pdiparams", ".pdparams"}, "a PaddlePaddle model", "Convert it to ONNX with paddle2onnx"},
      {{".engine", ".rknn", ".hef", ".mnn", ".param", ".ort"},
       "a model that was compiled for another runtime",
       from_source}};
  const std::string extension = extension_of(last_name(path));
  const auto found = std::ranges::find_if(
      kinds, [&](const ForeignKind& kind) { return std::ranges::count(kind.extensions, extension) > 0; });
  return found != kinds.end() ? &*found : nullptr;
}

}  // namespace

bool is_foreign_model(const fs::path& path) { return foreign_kind(path) != nullptr; }

void refuse_foreign_model(const fs::path& path) {
  if (const ForeignKind* kind = foreign_kind(path)) fail("{}: this is {}. {}", path.string(), kind->what, kind->remedy);
}

}  // namespace posescope
