#include "command.h"
#include "tensor/tensor_file.h"

namespace posescope::test {
namespace {

using TensorCommands = Command;

TEST_F(TensorCommands, DumpsFeedInferAndDiff) {
  const std::string run = "posescope run demo --frames 2 --dump ";
  sh(run + "'in%s_%02d.dat' --tensor input_1 && " + run +
     "heat_%04d.npy && posescope infer blazepose --input 'in%s_%02d.dat' --output out --format safetensors");
  EXPECT_THAT(sh("posescope diff heat_%04d.npy out/Identity_3_%04d.safetensors --maxerr 1e-4"),
              HasSubstr("files: 2 match, 0 mismatch"));
  sh("posescope infer blazepose -i '@repeat~3~in%s_00.dat' -o r --format raw && posescope diff r/Identity_3_0002.raw "
     "heat_0000.npy --type f32 --shape 1,64,64,39 --maxerr 1e-4");
  sh("posescope infer blazepose -i @fill~f16~0.5 -o f");
  EXPECT_THAT(sh("posescope inspect f/Identity_2.npy"), HasSubstr("[1, 256, 256, 1]"));
  refuses("posescope infer blazepose -i heat_0000.npy -o x",
          "input 'input_1' expects shape [1, 256, 256, 3], but got [1, 64, 64, 39]");
  refuses("posescope diff heat_0000.npy f/Identity.npy", "the shapes differ");
  refuses("head -c 999 heat_0000.npy > cut.npy; posescope diff cut.npy heat_0000.npy",
          "cut.npy: the file is truncated");
  refuses("cp heat_0000.npy heat_0003.npy; posescope diff heat_%04d.npy heat_%04d.npy", "heat_0002.npy is missing");
}

TEST_F(TensorCommands, DiffKeepsToItsLimits) {
  write_tensor(folder / "a%n.npy", {"", Tensor::of({2, 2}, std::array{1.0F, 2.0F, 3.0F, 4.0F}).as(DType::i16)});
  write_tensor(folder / "b.dat", {"", Tensor::of({2, 2}, std::array{1.0F, 2.0F, 3.0F, 6.0F}).as(DType::f16)});
  write_tensor(folder / "nan.npy", {"", Tensor::of({1}, std::array{NAN})});
  EXPECT_THAT(sh("posescope diff a%n.npy b.dat", 1),
              testing::AllOf(HasSubstr("2 at [1, 1]"), HasSubstr("3 match, 1 mismatch")));
  for (const auto& [limits, status] : {std::pair{"--maxerr 2", 0},
                                       {"--maxerr 1.9", 1},
                                       {"--avgerr 1", 0},
                                       {"--avgerr 0.9 --maxerr 2", 1},
                                       {"--region :,0", 0},
                                       {"--region 1:,1:2", 1}})
    sh(std::string("posescope diff a%n.npy b.dat ") + limits, status);
  sh("posescope diff nan.npy nan.npy --avgerr 1e30", 1);
}

}  // namespace
}  // namespace posescope::test
