#include "tflite/operators.h"

namespace posescope::tflite {

void require_understood(const Operator& op) {
  // These count the fields that are read, and after them those that change no real number, such as a bias's type.
  static const std::map<Options, int> known_fields{
      {Options_ConvOptions, 7},      {Options_DepthwiseOptions, 7},     {Options_PoolOptions, 6},
      {Options_DenseOptions, 5},     {Options_SoftmaxOptions, 1},       {Options_ConcatOptions, 2},
      {Options_AddOptions, 2},       {Options_ResizeOptions, 4},        {Options_MulOptions, 1},
      {Options_GatherOptions, 2},    {Options_SubOptions, 2},           {Options_DivOptions, 1},
      {Options_SliceOptions, 6},     {Options_TransposeConvOptions, 5}, {Options_PackOptions, 2},
      {Options_UnpackOptions, 2},    {Options_NearestOptions, 2},       {Options_LeakyReluOptions, 1},
      {Options_MirrorPadOptions, 1}, {Options_DepthToSpaceOptions, 1},  {Options_MatMulOptions, 3},
      {Options_GeluOptions, 1}};
  const auto known = known_fields.find(op.options_type());
  if (known == known_fields.end() || op.options() == nullptr) return;
  const auto* table = static_cast<const flatbuffers::Table*>(op.options());
  constexpr int most_fields = 64;
  for (int field = known->second; field < most_fields; ++field) {
    if (table->CheckField(flatbuffers::FieldIndexToOffset(static_cast<flatbuffers::voffset_t>(field))))
      fail("field {} of its options is not supported", field);
  }
}

}  // namespace posescope::tflite
