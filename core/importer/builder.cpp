#include "importer/builder.h"

#include <algorithm>
#include <optional>

#include "base/error.h"
#include "base/limits.h"

namespace posescope {
namespace {

Shape padded(Shape shape, int64_t rank = 4) {
  shape.insert(shape.begin(), std::max<int64_t>(rank - std::ssize(shape), 0), 1);
  return shape;
}

/// Returns where an axis lies in the value that `Builder::value` gives.
int64_t place_of(int64_t axis, const Shape& order) {
  return inverse(order)[axis] + std::max<int64_t>(4 - std::ssize(order), 0);
}

/// Returns the offset of the element that is the `position`th in the file's order.
int64_t offset_of(const Operand& x, int64_t position) {
  const Shape index = index_of(position, x.shape);
  int64_t offset = 0;
  for (size_t axis = 0; axis < index.size(); ++axis) offset += index[axis] * x.strides[axis];
  return offset;
}

/// Returns the strides that show `x` in a new shape, or nothing if one of the new axes would run across a jump in
/// memory.
std::optional<Shape> strides_in(const Shape& shape, const Operand& x) {
  const Shape old_units = dense_strides(x.shape), units = dense_strides(shape);
  std::optional<int64_t> next;
  for (size_t axis = x.shape.size(); axis-- > 0;) {
    if (x.shape[axis] == 1) continue;
    if (next && *next != x.strides[axis] && std::ranges::count(units, old_units[axis]) == 0) return std::nullopt;
    next = x.strides[axis] * x.shape[axis];
  }
  Shape strides;
  for (const int64_t unit : units) strides.push_back(unit == count(shape) ? unit : offset_of(x, unit));
  return strides;
}

/// Tells whether this is the last reshape of ShuffleNet's shuffle, in which two axes that lie innermost become a
/// picture's channels.
bool is_shuffle(const Operand& x, const Shape& shape) {
  if (x.rank() != 5 || shape != Shape{1, x.shape[1] * x.shape[2], x.shape[3], x.shape[4]}) return false;
  return x.strides[4] == shape[1] && x.strides[3] == shape[1] * shape[3];
}

/// Returns the operand whose layout the others take.
const Operand& leader(std::span<const Operand> operands) {
  return *std::ranges::max_element(operands, {}, [](const Operand& x) { return x.constant ? 0 : count(x.shape); });
}

/// Tells whether this is one number, or one that is repeated without taking more memory.
bool is_everywhere(const Operand& x, float value) {
  if (!x.constant || x.constant.size() == 0) return false;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (x.shape[axis] > 1 && x.constant.strides[axis] != 0) return false;
  }
  return *Tensor::view(x.constant.type, {}, x.constant.data).as(DType::f32).floats() == value;
}

[[noreturn]] void fail_as_mixing(int64_t batch) {
  fail("it mixes the pictures of its fixed batch of {}; export it with a batch of 1", batch);
}

}  // namespace

Operand::Operand(ValueId id, const Shape& shape, const Shape& order)
    : shape(shape), id(id), strides(pick(dense_strides(pick(shape, order)), inverse(order))) {}

Shape Operand::order() const {
  Shape axes = in_order(shape.size());
  if (!constant)
    std::ranges::stable_sort(axes, std::greater(), [&](int64_t i) { return std::pair(strides[i], shape[i]); });
  return axes;
}

Shape Operand::order_with_last(int64_t axis) const {
  Shape axes = order();
  std::erase(axes, axis);
  axes.push_back(axis);
  return axes;
}

int64_t Operand::axis(int64_t index) const {
  if (index < -rank() || index >= rank()) fail("shape {} has no axis {}", to_string(shape), index);
  return index < 0 ? index + rank() : index;
}

Operand number(float value) { return Tensor::of({}, std::array{value}); }

Operand integers(const Shape& values) { return Tensor::view(DType::i64, {std::ssize(values)}, values.data()).clone(); }

std::string Builder::unique(const std::string& wish) {
  std::string name = wish;
  for (size_t number = names_.size(); !names_.insert(name).second; ++number) name = fmt::format("{}#{}", wish, number);
  return name;
}

void Builder::end(const Operand& result) {
  if (!result.constant && named_.insert(result.id).second) graph.values[result.id].name = unique(name_);
}

Operand Builder::input(const Shape& shape) {
  Operand x(graph.add_input("", shape), shape, in_order(shape.size()));
  end(x);
  // Core ML takes a picture with its channels first only if the graph starts by moving them.
  const bool picture = x.rank() == 4 && shape[1] <= 4;
  return picture ? Operand(value(x, channels_last), shape, channels_last) : x;
}

void Builder::output(const Operand& x) {
  const ValueId held = moved(x, in_order(x.shape.size()));
  ValueId id = in_shape(held, x.shape);
  const bool taken = graph.values[id].constant || id == graph.inputs[0] || std::ranges::count(graph.outputs, id) > 0;
  if (taken) id = add(Reshape{x.shape}, {id});
  if (!x.constant && x.id != id && graph.values[x.id].name == name_) graph.values[x.id].name = unique(name_ + ".inner");
  graph.values[graph.outputs.emplace_back(id)].name = name_;
}

void Builder::spend(int64_t elements) {
  if (elements > limits::computed_elements - spent_)
    fail("the network works out more than the limit of {} constant elements", limits::computed_elements);
  spent_ += elements;
}

std::vector<double> Builder::values(const Operand& x) {
  if (!x.constant) fail("only constant operands are supported here");
  spend(x.constant.size());
  std::vector<double> all(x.constant.size());
  copy(x.constant, Tensor::view(DType::f64, x.shape, all.data()));
  return all;
}

Shape Builder::whole_numbers(const Operand& x) {
  if (!x.constant) fail("only constant operands are supported here");
  spend(x.constant.size());
  Shape all(x.constant.size());
  copy(x.constant, Tensor::view(DType::i64, x.shape, all.data()));
  return all;
}

Operand Builder::constant(DType type, const Shape& shape, const std::vector<double>& values) {
  if (count(shape) != std::ssize(values)) fail("{} values don't fill shape {}", values.size(), to_string(shape));
  const Tensor tensor = Tensor::zeros(type, shape);
  copy(Tensor::view(DType::f64, shape, values.data()), tensor);
  return tensor;
}

ValueId Builder::weights(const Tensor& tensor, const char* role) {
  if (!tensor) fail("its {} must be constant", role);
  const Origin& origin = origin_of(tensor);
  const ValueId id = graph.add_constant(unique(origin.name.empty() ? name_ + "." + role : origin.name), tensor);
  graph.values[id].step = origin.step;
  return id;
}

Builder::Origin& Builder::origin_of(const Tensor& constant) {
  return origins_.try_emplace(constant.data, Origin{.owner = constant.owner}).first->second;
}

ValueId Builder::add(const Op& op, std::vector<ValueId> operands) {
  return graph.add(unique(fmt::format("{}.{}", name_, name_of(op))), op, std::move(operands));
}

ValueId Builder::in_shape(ValueId id, const Shape& shape) {
  if (graph.shape(id) == shape) return id;
  const std::tuple key(id, Reshape::name, shape);
  if (!moved_.contains(key)) moved_.emplace(key, add(Reshape{shape}, {id}));
  return moved_.at(key);
}

ValueId Builder::moved(const Operand& x, const Shape& order) {
  if (x.constant) return weights(x.constant.permuted(order).repeated(padded(pick(x.shape, order))), "constant");

  // Axes of length 1 lie anywhere, so they are left out. That also keeps most transpositions within Core ML's five
  // axes.
  Shape from = x.order(), to = order;
  for (Shape* axes : {&from, &to}) std::erase_if(*axes, [&](int64_t axis) { return x.shape[axis] == 1; });
  if (from == to) return x.id;
  const Shape stored = padded(pick(x.shape, from));
  Shape axes = in_order(stored.size() - from.size());
  for (const int64_t axis : to) axes.push_back(std::ssize(stored) - (from.end() - std::ranges::find(from, axis)));
  const ValueId source = in_shape(x.id, stored);
  const std::tuple key(source, Transpose::name, axes);
  if (!moved_.contains(key)) moved_.emplace(key, add(Transpose{axes}, {source}));
  return moved_.at(key);
}

ValueId Builder::value(const Operand& x, const Shape& order) {
  return in_shape(moved(x, order), padded(pick(x.shape, order)));
}

Operand Builder::on_picture(const Op& op, const Operand& x, const std::vector<ValueId>& weights) {
  if (x.rank() != 4 || x.shape[0] != 1)
    fail("only one picture of two dimensions is supported, not shape {}", to_string(x.shape));
  std::vector operands{value(x, channels_last)};
  std::ranges::copy(weights, std::back_inserter(operands));
  const ValueId id = add(op, operands);
  return {id, pick(graph.shape(id), inverse(channels_last)), channels_last};
}

Operand Builder::along(int64_t axis, const Op& op, const Operand& x, const std::vector<ValueId>& weights) {
  const Shape order = x.order_with_last(axis);
  std::vector operands{value(x, order)};
  if (const Shape stored = graph.shape(operands[0]); stored.size() > 4 || stored[0] > 1)
    operands[0] = in_shape(operands[0], {1, 1, count(stored) / stored.back(), stored.back()});
  std::ranges::copy(weights, std::back_inserter(operands));
  const ValueId id = add(op, operands);
  Shape shape = x.shape;
  shape[axis] = graph.shape(id).back();
  return {id, shape, order};
}

Operand Builder::transposed(const Operand& x, const Shape& axes) const {
  Operand turned = x;
  turned.shape = output_shape(Transpose{axes}, {x.shape});
  if (x.constant) return x.constant.permuted(axes);
  turned.strides = pick(x.strides, axes);
  turned.batch_moved |= !axes.empty() && axes[0] != 0;
  return turned;
}

Operand Builder::shuffled(const Operand& x, const Shape& shape) {
  Gather op{3};
  spend(shape[1]);
  for (int64_t channel = 0; channel < shape[1]; ++channel)
    op.places.push_back(offset_of(x, channel * shape[2] * shape[3]));
  return on_picture(op, {x.id, shape, channels_last});
}

Operand Builder::reshaped(const Operand& x, const Shape& shape) {
  output_shape(Reshape{shape}, {x.shape});
  if (x.constant) {
    spend(x.constant.is_dense() ? 0 : x.constant.size());
    return x.constant.reshaped(shape);
  }
  if (const std::optional<Shape> strides = strides_in(shape, x)) {
    Operand view = x;
    view.shape = shape;
    view.strides = *strides;
    return view;
  }
  if (is_shuffle(x, shape)) return shuffled(x, shape);
  return {moved(x, in_order(x.shape.size())), shape, in_order(shape.size())};
}

Shape Builder::stated_shape(const Operand& x) const {
  Shape shape = x.shape;
  if (x.constant || shape.empty() || batch == 1) return shape;
  if (x.batch_moved) fail("its fixed batch of {} can't be followed here; export it with a batch of 1", batch);
  shape[0] *= batch;
  return shape;
}

Operand Builder::reshaped_as_stated(const Operand& x, Shape shape) {
  const int64_t elements = count(stated_shape(x));
  if (const auto free = std::ranges::find(shape, -1); free != shape.end()) {
    *free = 1;
    *free = elements / std::max<int64_t>(count(shape), 1);
  }
  if (x.constant || shape.empty()) return reshaped(x, shape);
  if (shape[0] % batch != 0) fail_as_mixing(batch);
  shape[0] /= batch;
  return reshaped(x, shape);
}

int64_t Builder::mixing_axis(const Operand& x, int64_t index) const {
  if (batch > 1 && !x.constant && !x.batch_moved && x.axis(index) == 0) fail_as_mixing(batch);
  return x.axis(index);
}

Operand Builder::for_one_picture(const Operand& x, const Operand& beside) {
  const bool repeated = batch > 1 && x.constant && !beside.constant && x.rank() > 0 && x.rank() == beside.rank() &&
                        x.shape[0] == batch * beside.shape[0];
  if (!repeated) return x;
  const int64_t length = beside.shape[0];
  if (values(sliced(x, 0, 0, x.shape[0] - length)) != values(sliced(x, 0, length, x.shape[0] - length)))
    fail("it treats each picture of its fixed batch of {} in its own way; export it with a batch of 1", batch);
  return sliced(x, 0, 0, length);
}

Operand Builder::with_rank(const Operand& x, int64_t rank) {
  const Shape shape = padded(x.shape, rank);
  return x.constant ? x.constant.repeated(shape) : reshaped(x, shape);
}

Operand Builder::taken(const Operand& x, int64_t axis, const Shape& places) {
  const Shape shape = output_shape(Gather{axis, places}, {x.shape});
  if (shape == x.shape && places == in_order(places.size())) return x;
  if (!x.constant) {
    const Shape order = x.order();
    return {add(Gather{place_of(axis, order), places}, {value(x, order)}), shape, order};
  }
  if (!places.empty() &&
      std::ranges::adjacent_find(places, [](int64_t a, int64_t b) { return b != a + 1; }) == places.end())
    return x.constant.slice(axis, places.front(), places.back() + 1);
  spend(count(shape));
  return gathered(x.constant, axis, places);
}

Operand Builder::sliced(const Operand& x, int64_t axis, int64_t first, int64_t length, int64_t stride) {
  spend(length);
  Shape places(length);
  for (int64_t i = 0; i < length; ++i) places[i] = first + i * stride;
  return taken(x, axis, places);
}

Operand Builder::joined(std::vector<Operand> parts, int64_t axis) {
  if (parts.empty()) fail("it has no inputs");
  const Operand lead = leader(parts);
  for (Operand& part : parts) part = axis > 0 ? for_one_picture(part, lead) : part;
  std::vector<Shape> shapes;
  for (const Operand& part : parts) shapes.push_back(part.shape);
  const Shape shape = output_shape(Concat{axis}, shapes);
  std::vector<Tensor> constants;
  for (const Operand& part : parts) constants.push_back(part.constant);
  std::erase_if(parts, [](const Operand& part) { return count(part.shape) == 0; });
  if (parts.size() == 1) return parts[0];
  if (lead.constant) {
    spend(count(shape));
    return concatenated(constants, axis);
  }
  const Shape order = lead.order();
  std::vector<ValueId> ids;
  for (const Operand& part : parts) ids.push_back(value(part, order));
  return {add(Concat{place_of(axis, order)}, ids), shape, order};
}

Operand Builder::combined(Combine::Kind kind, const Operand& first, const Operand& second) {
  const Operand a = for_one_picture(first, second), b = for_one_picture(second, first);
  const Shape shape = broadcast(a.shape, b.shape);
  // A mixture of experts multiplies all but the chosen one by zero. Those then need not run.
  if (!a.constant && kind == Combine::Kind::multiply && is_everywhere(b, 0)) return number(0).constant.repeated(shape);
  if (kind == Combine::Kind::add && is_everywhere(b, 0) && a.shape == shape && !b.constant.is_dense()) return a;
  if (a.constant && b.constant) {
    std::vector<double> x = values(a.constant.repeated(shape));
    const std::vector<double> y = values(b.constant.repeated(shape));
    with_function(kind, [&](auto function) { std::ranges::transform(x, y, x.begin(), function); });
    return constant(is_real(a.constant.type) ? DType::f32 : DType::i64, shape, x);
  }
  const std::array both{with_rank(a, std::ssize(shape)), with_rank(b, std::ssize(shape))};
  const Shape order = leader(both).order();
  const bool residual = kind == Combine::Kind::add && both[0].shape == both[1].shape && !a.constant && !b.constant;
  return {add(residual ? Op(Add{}) : Op(Combine{kind}), {value(both[0], order), value(both[1], order)}), shape, order};
}

Operand Builder::activated(Activation activation, const Operand& x) {
  if (x.constant) {
    std::vector<double> all = values(x);
    for (double& value : all) value = activate(activation, static_cast<float>(value));
    return constant(DType::f32, x.shape, all);
  }
  Operand result = x;
  result.id = add(Activate{activation}, {x.id});
  return result;
}

Operand Builder::rounded(const Quantize& op, const Operand& x) {
  if (x.constant) {
    output_shape(op, {x.shape});
    std::vector<double> all = values(x);
    for (double& value : all) value = op(static_cast<float>(value));
    return constant(DType::f32, x.shape, all);
  }
  Operand result = x;
  result.id = add(op, {x.id});
  return result;
}

Tensor Builder::dequantized(const Tensor& integers, const Quantization& quantization) {
  if ((dequantized_ += integers.size()) > limits::tensor_elements)
    fail("the network has more than the limit of {} quantized weights", limits::tensor_elements);
  Tensor real = quantization.real_numbers(integers);
  if (quantization.scales.size() == 1) origin_of(real).step = quantization.scales[0];
  return real;
}

Operand Builder::reduced(Reduce::Kind kind, const Operand& x, int64_t axis) {
  const Shape order = x.order();
  const ValueId id = add(Reduce{kind, place_of(axis, order)}, {value(x, order)});
  return {id, output_shape(Reduce{kind, axis}, {x.shape}), order};
}

}  // namespace posescope
