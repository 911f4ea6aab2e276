#pragma once

#include <map>
#include <optional>
#include <set>

#include "graph/graph.h"
#include "importer/quantization.h"

namespace posescope {

/// `Operand` is one of a file's tensors: a constant, or a view of a value in the graph. A file may have the channels
/// first where the graph has them last, so transposing and reshaping only change the view, and data move when an
/// operator needs that.
struct Operand {
  Shape shape;  // The shape is as the file has it, but for a fixed batch.
  Tensor constant;
  ValueId id = 0;
  Shape strides;  // The strides lead into that value, of which the view covers each element once.

  bool batch_moved = false;  // A transposition has taken the batch away from the first axis.
  /// This is set if the file has integers here. The operand then holds the real numbers that they stand for.
  std::optional<Quantization> quantization;

  Operand() = default;
  Operand(Tensor tensor) : shape(tensor.shape), constant(std::move(tensor)) {}

  /// Makes a view of a value whose axes lie in memory in this order, the slowest first.
  Operand(ValueId id, const Shape& shape, const Shape& order);

  int64_t rank() const { return std::ssize(shape); }

  /// Returns the order in which its axes lie in memory, the slowest first.
  Shape order() const;

  /// Returns that order with one axis moved to the end.
  Shape order_with_last(int64_t axis) const;

  /// Counts a negative axis from the end. Fails if there is no such axis.
  int64_t axis(int64_t index) const;
};

inline const Shape channels_last{0, 2, 3, 1}, channels_first{0, 3, 1, 2};

Operand number(float value);

/// Makes a vector of int64.
Operand integers(const Shape& values);

/// Adds operators to a graph, or works them out at once if their operands are constant. The graph's values have at
/// least four axes, so that a transformer's tokens are the pixels of a picture.
class Builder {
 public:
  Graph graph;
  /// The file's shapes are for this many pictures at once, and the graph is built for one of them.
  int64_t batch = 1;

  /// Converters spell a max pool's padding as a layer of −∞, which a pool after it can take back.
  struct PaddedForPool {
    Operand inner;
    Padding padding;
    Operand padded;
  };
  std::map<ValueId, PaddedForPool> padded_for_pools;

  /// Later values are named after this tensor.
  void begin(const std::string& name) { name_ = name; }

  /// Gives the tensor's own name to its value, if that is new.
  void end(const Operand& result);

  /// Weights that are made of this constant get its name.
  void name_constant(const Tensor& tensor, const std::string& name) { origin_of(tensor).name = name; }
  Operand input(const Shape& shape);
  void output(const Operand& x);

  /// Counts towards the limit on what is worked out here. Call it before taking the memory.
  void spend(int64_t elements);

  /// Returns a constant's elements, in row-major order.
  std::vector<double> values(const Operand& x);
  Shape whole_numbers(const Operand& x);
  Operand constant(DType type, const Shape& shape, const std::vector<double>& values);

  /// Returns the operand as a value whose axes lie in this order.
  ValueId value(const Operand& x, const Shape& order);
  ValueId weights(const Tensor& tensor, const char* role);
  ValueId add(const Op& op, std::vector<ValueId> operands);

  /// Adds an operator from a picture and weights to a picture.
  Operand on_picture(const Op& op, const Operand& x, const std::vector<ValueId>& weights = {});

  /// Applies an operator that works along the last axis to `axis`. It may change that axis's length.
  Operand along(int64_t axis, const Op& op, const Operand& x, const std::vector<ValueId>& weights = {});

  Operand transposed(const Operand& x, const Shape& axes) const;
  Operand reshaped(const Operand& x, const Shape& shape);
  /// Returns the operand's shape with the file's whole batch.
  Shape stated_shape(const Operand& x) const;
  /// Reshapes to a shape that has the file's whole batch. One axis may be -1, and takes what is left.
  Operand reshaped_as_stated(const Operand& x, Shape shape);
  /// Returns the axis along which an operator mixes values. Fails if that is the batch, of which only one is built.
  int64_t mixing_axis(const Operand& x, int64_t index) const;
  /// An exporter may have repeated a constant for each picture of a fixed batch. Returns one picture's part of it.
  Operand for_one_picture(const Operand& x, const Operand& beside);
  Operand with_rank(const Operand& x, int64_t rank);
  Operand taken(const Operand& x, int64_t axis, const Shape& places);
  /// Takes `length` places along an axis, from `first` on.
  Operand sliced(const Operand& x, int64_t axis, int64_t first, int64_t length, int64_t stride = 1);
  Operand joined(std::vector<Operand> parts, int64_t axis);
  Operand combined(Combine::Kind kind, const Operand& first, const Operand& second);
  Operand activated(Activation activation, const Operand& x);
  Operand rounded(const Quantize& op, const Operand& x);
  /// Returns the real numbers that a constant's integers stand for.
  Tensor dequantized(const Tensor& integers, const Quantization& quantization);
  Operand reduced(Reduce::Kind kind, const Operand& x, int64_t axis);

 private:
  /// Holds what is known of a constant, and so of every view that starts where it does.
  struct Origin {
    std::string name;
    float step = 0;
    std::shared_ptr<const void> owner;  // This keeps any other constant from taking the address.
  };

  Origin& origin_of(const Tensor& constant);
  std::string unique(const std::string& wish);
  ValueId moved(const Operand& x, const Shape& order);
  ValueId in_shape(ValueId id, const Shape& shape);
  Operand shuffled(const Operand& x, const Shape& shape);

  std::string name_;
  std::set<std::string> names_;
  std::set<ValueId> named_;

  /// This keeps any value from being moved twice in the same way.
  std::map<std::tuple<ValueId, std::string_view, Shape>, ValueId> moved_;

  std::map<const std::byte*, Origin> origins_;
  int64_t spent_ = 0, dequantized_ = 0;
};

}  // namespace posescope
