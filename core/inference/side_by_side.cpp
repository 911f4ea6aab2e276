// These are the lane's ways of giving each thread an input of its own: a person, a tile or a whole frame.
#include <future>

#include "inference/lane.h"

namespace posescope {

bool Lane::prepare_twins(const Graph& graph) {
  if (pool_->threads() == 1 || watch) return false;
  std::vector<Runner>& twins = twins_[&graph];
  while (std::ssize(twins) < pool_->threads()) {
    std::unique_ptr<Program> twin = runners_.at(&graph).program->twin(graph);
    if (!twin) return false;
    twins.emplace_back(std::move(twin));
  }
  return true;
}

size_t Lane::count_side_by_side(const Graph& graph, size_t waiting) {
  // A small network's steps are too short to share well. A large one's are not, and it must yield between them.
  constexpr double most_flops = 2e9;
  constexpr size_t most_turns = 4;
  const size_t threads = pool_->threads();
  // A last turn that would leave half of the threads idle is better shared by them all.
  const size_t last_turn = waiting % threads;
  const size_t count = std::min(2 * last_turn > threads ? waiting : waiting - last_turn, most_turns * threads);
  return count > 0 && graph.flops() <= most_flops && prepare_twins(graph) ? count : 0;
}

Timing Lane::pass_alone(const Graph& graph, const Batch& batch, size_t index, Runner& twin) const {
  const double start = steady_seconds();
  batch.fill(index, twin.inputs[0]);
  const double filled = steady_seconds();
  twin.run();
  const double ran = steady_seconds();
  require_finite(graph, twin);
  batch.read(index, twin.outputs);
  const double end = steady_seconds();
  return {.crop = filled - start, .network = ran - filled, .decode = end - ran, .total = end - start};
}

std::vector<Timing> Lane::run_side_by_side(const Graph& graph, size_t count,
                                           const std::function<Timing(size_t, Runner&)>& pass) {
  std::vector<Runner>& twins = twins_.at(&graph);
  // A task keeps what it throws, which the pool can't take.
  std::vector<std::packaged_task<Timing(size_t, Runner&)>> tasks;
  while (tasks.size() < count) tasks.emplace_back(std::cref(pass));
  const double start = steady_seconds();
  pool_->for_each(std::ssize(tasks), [&](int64_t i, int thread) { tasks[i](i, twins[thread]); });
  const double elapsed_ms = 1e3 * (steady_seconds() - start);

  std::vector<Timing> shares;
  double work = 0;
  for (auto& task : tasks) work += shares.emplace_back(task.get_future().get()).total;
  for (Timing& share : shares) {
    for (const auto stage : {&Timing::crop, &Timing::network, &Timing::decode, &Timing::total})
      share.*stage *= elapsed_ms / work;
  }
  return shares;
}

size_t Lane::frames_at_once() {
  constexpr double most_flops = 4e10;  // A larger network keeps all threads busy, and its twins would take much memory.
  const bool gains = model->one_stage && model->graph.flops() <= most_flops && prepare_twins(model->graph);
  return gains ? pool_->threads() : 1;
}

std::vector<Result> Lane::look_at(std::span<const Frame> frames, const DeviceLock& /*held*/) {
  std::vector<Result> seen(frames.size());
  const auto look = [&](size_t i, Runner& twin) {
    Timing own;
    const RunBatch run = [&](const Graph& graph, const Batch& whole_frame) {
      own = pass_alone(graph, whole_frame, 0, twin);
    };
    seen[i].frame = frames[i];
    seen[i].people = everybody_in(frames[i].image, *model, run);
    seen[i].scores = scores_in(frames[i], twin);
    return own;
  };
  const std::vector<Timing> shares = run_side_by_side(model->graph, frames.size(), look);
  for (size_t i = 0; i < seen.size(); ++i) {
    seen[i].ms = shares[i];
    seen[i].ms.passes = 1;
  }
  return seen;
}

}  // namespace posescope
