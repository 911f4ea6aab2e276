#include "tensor/tensor_file.h"

#include "base/output_file.h"
#include "support.h"
#include "tensor/formats.h"

namespace posescope::test {
namespace {

using testing::ElementsAre;

TEST(TensorFile, KeepsValuesAndNoticesEveryTruncation) {
  const Folder folder;
  for (const std::string name : {"t.npy", "t.dat", "t.safetensors"}) {
    for (const DType type : {DType::f32, DType::f16, DType::bf16, DType::i8, DType::u16, DType::i64}) {
      const Tensor tensor = Random().tensor({3, 2}, 100).as(type).permuted({1, 0});
      write_tensor(folder / name, {"t", tensor});
      EXPECT_EQ(compare(read_tensors(folder / name)[0].tensor, tensor).max_abs, 0);
    }
    const std::string whole = contents(folder / name);
    for (size_t size = 12; size < whole.size(); ++size) {
      write_file(folder / name, whole.substr(0, size));
      EXPECT_FAILS(read_tensors(folder / name), "truncated");
    }
  }
}

TEST(TensorFile, ReadsRunvxFiles) {
  std::string file = std::string("\x4e\xef\x01\x00", 4) + bytes_of(uint32_t{24}) + bytes_of(uint32_t{2}) +
                     bytes_of(uint32_t{1}) + bytes_of(uint32_t{2});
  file += std::string("\x02\x10\x00\x00", 4) + bytes_of(int16_t{-3}) + bytes_of(int16_t{300});
  const Tensor tensor = parse_nnef(bytes_of_text(file));
  EXPECT_THAT(tensor.shape, ElementsAre(1, 2));
  EXPECT_THAT(values_of(tensor), ElementsAre(-3, 300));
}

TEST(Safetensors, NamesWhatIsBroken) {
  const auto parse = [](const std::string& header) {
    return parse_safetensors(bytes_of_text(bytes_of(uint64_t{header.size()}) + header + bytes_of(1.5F)));
  };
  EXPECT_THAT(values_of(parse(R"({"w":{"dtype":"F32","shape":[],"data_offsets":[0,4]}})")[0].tensor),
              ElementsAre(1.5));  // unaligned
  EXPECT_FAILS(parse(R"({"w":)"), "the header is broken");
  EXPECT_FAILS(parse(R"({"w":{"dtype":"F32","shape":[2],"data_offsets":[0,8]}})"), "tensor 'w': offset 8 lies outside");
  EXPECT_FAILS(parse(R"({"w":{"dtype":"F32","shape":[2],"data_offsets":[0,4]}})"),
               "tensor 'w': shape [2] of float32 needs 8 bytes");
  EXPECT_FAILS(parse(R"({"w":{"dtype":"F32","shape":[1073741824,1073741824,16],"data_offsets":[0,0]}})"),
               "past the limit");
  EXPECT_FAILS(parse("{\"w\":" + std::string(100'000, '[')), "nested deeper");
  EXPECT_NO_THROW(parse(R"({"__metadata__":{"note":"\")" + std::string(100, '[') + R"("}})"));
  EXPECT_FAILS(parse_safetensors(bytes_of_text(bytes_of(UINT64_MAX) + "{}")), "past the limit");
}

}  // namespace
}  // namespace posescope::test
