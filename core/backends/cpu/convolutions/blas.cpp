// This runs wide linear layers in float32 through the system's BLAS, which brings its own threads.
#include "backends/cpu/convolutions/convolution.h"

namespace posescope::cpu {

Step blas_step(Workspace& space, const Group& group) {
  const Node& node = *group.project;
  const Shape& w = space.graph.shape(node.inputs[1]);
  const int64_t columns = w[0], depth = w[3], pixels = Dims(space.graph.shape(node.output)).pixels();
  return [=, &space, in = space.data(node.inputs[0]), weights = space.data(node.inputs[1]),
          bias = space.data(node.inputs[2]), out = space.data(group.output()), epilogue = epilogue_of(space, group)] {
    for (int64_t row = 0; row < pixels; ++row) std::copy_n(bias, columns, out + row * columns);
    space.kernels.blas(in, weights, out, static_cast<int>(pixels), static_cast<int>(columns), static_cast<int>(depth));
    space.split(pixels * columns, 4096, pixels * columns, [&](int64_t begin, int64_t end, int) {
      space.kernels.epilogue(out + begin, out + begin, end - begin, epilogue.at(begin));
    });
  };
}

}  // namespace posescope::cpu
