#include "backends/not_finite.h"
#include "boundary.h"
#include "models/families.h"

namespace posescope {

struct Network::State {
  explicit State(const Options& options)
      : spec(options.model.empty() ? built_in_model : ModelSpec(options.model)),
        backend(api::as_argument([&]() -> const Backend& { return find_backend(options.backend); })),
        threads(api::threads_of(options)) {
    api::load_with_progress(options,
                            [&](const Progress& progress) { compile(load_networks(spec, progress)[0], progress); });
  }

  /// The present network stays if the next can't be compiled.
  void compile(BareNetwork next, const Progress& progress) {
    program = backend.compile(next.graph, {threads, progress});
    network = std::move(next);
  }

  api::CallGuard guard;
  const ModelSpec spec;
  const Backend& backend;
  const int threads;
  BareNetwork network;
  std::unique_ptr<Program> program;
};

Network::Network(const Options& options) : state_(std::make_unique<State>(options)) {}
Network::Network(Network&&) noexcept = default;
Network& Network::operator=(Network&&) noexcept = default;
Network::~Network() { api::drop(state_); }

std::map<std::string, Array> Network::operator()(const ArrayView& input) {
  State& state = *state_;
  const auto lock = state.guard.enter();
  const Tensor given = api::tensor_of(input);
  if (auto resized = resized_for(given.shape, state.spec, state.network, ignore_progress))
    state.compile(std::move(*resized), ignore_progress);
  const std::array inputs{state.network.input.as_real(given.as(given.type))};
  api::as_argument([&] { check(state.program->inputs(), inputs); });

  const std::vector<Tensor> tensors = state.program->run(inputs);
  const std::string fault = explain_not_finite(state.network.graph, state.backend, *state.program, inputs, tensors);
  if (!fault.empty()) fail("on {}, {}", state.backend.name, fault);
  std::map<std::string, Array> outputs;
  for (size_t i = 0; i < tensors.size(); ++i) {
    const Tensor real = tensors[i].as(DType::f32);
    outputs[state.program->outputs()[i].name] = {real.shape, {real.floats(), real.floats() + real.size()}};
  }
  return outputs;
}

}  // namespace posescope
