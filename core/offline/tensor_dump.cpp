#include "offline/tensor_dump.h"

#include <algorithm>

#include "base/error.h"
#include "base/output_set.h"
#include "base/series.h"
#include "graph/rewrites.h"
#include "tensor/tensor_file.h"

namespace posescope {
namespace {

/// Runs the network again on each crop, as far as the tensor, so that the lane's own program stays fused and timed.
class TensorDump final : public Writer {
 public:
  TensorDump(Series series, ValueId tensor, const Lane& lane, int threads)
      : series_(std::move(series)),
        files_(
            series_.folder, series_.prefix, [this] { return series_.files(); }, OutputSet::Stale::set_aside),
        model_(lane.model),
        runner_(with_outputs(model_->graph, {tensor}), lane.backend, {threads}) {}

  void write(const Result& result) override {
    if (result.lane != 0) return;
    const Tensor& one = runner_.outputs[0];
    Shape shape = one.shape;
    shape[0] *= std::ssize(result.people);
    const Tensor all = Tensor::zeros(DType::f32, shape);
    for (int64_t i = 0; i < std::ssize(result.people); ++i) {
      model_->fill_input(result.frame.image, result.people[i].crop, runner_.inputs[0]);
      runner_.run();
      copy(one, all.slice(0, i * one.shape[0], (i + 1) * one.shape[0]));
    }
    write_tensor(files_.place(series_.file(result.frame.index)), {runner_.program->outputs()[0].name, all});
  }

  std::string finish(Ending ending) override { return files_.commit(ending); }

 private:
  Series series_;
  OutputSet files_;
  std::shared_ptr<const PoseModel> model_;
  Runner runner_;
};

ValueId find_tensor(const PoseModel& model, const std::string& name) {
  if (!name.empty() && name != "heatmaps") return model.graph.find(name);
  const auto found = std::ranges::find(model.output_names, "heatmaps");
  if (found == model.output_names.end()) fail("{} has no heatmaps, so --dump needs --tensor", model.name);
  return model.graph.outputs[found - model.output_names.begin()];
}

}  // namespace

std::unique_ptr<Writer> open_tensor_dump(const fs::path& pattern, const std::string& tensor, const Lane& lane,
                                         int threads) {
  check_tensor_extension(pattern);
  const auto series = Series::parse(pattern);
  if (!series) fail("{}: --dump needs a place for the frame's number, as in heat_%04d.npy", pattern.string());
  if (!fs::is_directory(fs::absolute(pattern).parent_path()))
    fail("{}: there is no folder {}", pattern.string(), pattern.parent_path().string());
  return std::make_unique<TensorDump>(*series, find_tensor(*lane.model, tensor), lane, threads);
}

}  // namespace posescope
