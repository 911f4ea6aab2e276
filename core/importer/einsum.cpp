#include "importer/einsum.h"

#include "base/error.h"
#include "base/text.h"
#include "importer/layers.h"

namespace posescope {
namespace {

/// The axes that "..." stands for get the last of these labels.
constexpr std::string_view unnamed_axes = "76543210";

/// Holds an operand, and a letter for each of its axes.
struct Labelled {
  Operand x;
  std::string labels;

  bool has(char label) const { return labels.find(label) != std::string::npos; }
  int64_t length(char label) const { return has(label) ? x.shape[labels.find(label)] : 1; }
  Shape lengths(const std::string& some) const {
    Shape shape;
    for (const char label : some) shape.push_back(length(label));
    return shape;
  }
};

std::string spelled_out(std::string term, int64_t unnamed) {
  if (const size_t dots = term.find("...");
      dots != std::string::npos && unnamed >= 0 && unnamed <= std::ssize(unnamed_axes))
    term.replace(dots, 3, unnamed_axes.substr(unnamed_axes.size() - unnamed));
  return term;
}

std::string those_of(std::string labels, const std::function<bool(char)>& is_wanted) {
  std::erase_if(labels, std::not_fn(is_wanted));
  return labels;
}

/// Returns the operand with just these axes, in this order. Its others are summed, and those that it lacks have
/// length 1.
Operand arranged(Builder& build, Labelled from, const std::string& labels) {
  Shape order;
  for (const char label : labels) {
    if (from.has(label)) order.push_back(static_cast<int64_t>(from.labels.find(label)));
  }
  for (const int64_t axis : in_order(from.x.rank())) {
    if (std::ranges::count(order, axis) > 0) continue;
    if (from.x.shape[axis] > 1) from.x = build.reduced(Reduce::Kind::sum, from.x, axis);
    order.push_back(axis);
  }
  return build.reshaped(build.transposed(from.x, order), from.lengths(labels));
}

/// Multiplies two operands, and sums over each axis that is not `needed` later.
Labelled contracted(Builder& build, const Labelled& a, const Labelled& b, const std::string& needed) {
  const auto is_needed = [&](char label) { return needed.find(label) != std::string::npos; };
  const auto is_alike = [&](char label) { return b.has(label) && a.length(label) == b.length(label); };
  const std::string stacked = those_of(a.labels, [&](char label) { return is_needed(label) && is_alike(label); });
  const std::string summed = those_of(a.labels, [&](char label) { return !is_needed(label) && is_alike(label); });
  // An axis of length 1 is repeated to fit the other operand's, so it is that one's alone.
  const auto alone = [&](const Labelled& own, const Labelled& other) {
    return those_of(own.labels, [&](char label) {
      if (own.length(label) != other.length(label) && std::min(own.length(label), other.length(label)) != 1)
        fail("the lengths of axis '{}' differ", label);
      return is_needed(label) && (!other.has(label) || own.length(label) > other.length(label));
    });
  };
  const std::string rows = alone(a, b), columns = alone(b, a);
  const auto matrices = [&](const Labelled& one, const std::string& down, const std::string& across) {
    Shape shape{count(one.lengths(stacked)), count(one.lengths(down)), count(one.lengths(across))};
    if (shape[0] == 1) shape.erase(shape.begin());
    return build.reshaped(arranged(build, one, stacked + down + across), shape);
  };
  Shape shape = a.lengths(stacked + rows);
  std::ranges::copy(b.lengths(columns), std::back_inserter(shape));
  const Operand sums = product(build, matrices(a, rows, summed), matrices(b, summed, columns));
  return {build.reshaped(sums, shape), stacked + rows + columns};
}

}  // namespace

Operand einsum(Builder& build, std::string equation, const std::vector<Operand>& operands) {
  std::erase(equation, ' ');
  const size_t arrow = equation.find("->");
  const std::vector<std::string> terms = split(equation.substr(0, arrow), ',');
  if (terms.size() != operands.size()) fail("its equation needs one term for each input");
  std::vector<Labelled> all;
  std::string every_label;
  int64_t unnamed = 0;
  for (const std::string& term : terms) {
    const Operand& x = operands[all.size()];
    const std::string labels = spelled_out(term, x.rank() + 3 - std::ssize(term));
    if (std::ssize(labels) != x.rank()) fail("'{:.20}' doesn't fit shape {}", term, to_string(x.shape));
    if (std::set(labels.begin(), labels.end()).size() < labels.size()) fail("a diagonal is not supported");
    unnamed = std::max<int64_t>(unnamed, std::ranges::count_if(labels, ::isdigit));
    every_label += labels;
    all.push_back({x, labels});
  }

  // Without an arrow, the result has the letters that occur once, in the alphabet's order.
  std::string result =
      those_of(every_label, [&](char label) { return label > '9' && std::ranges::count(every_label, label) == 1; });
  std::ranges::sort(result);
  result = spelled_out(arrow == std::string::npos ? "..." + result : equation.substr(arrow + 2), unnamed);

  Labelled so_far = all[0];
  for (size_t i = 1; i < all.size(); ++i) {
    std::string needed = result;
    for (const Labelled& later : std::span(all).subspan(i + 1)) needed += later.labels;
    so_far = contracted(build, so_far, all[i], needed);
  }
  return arranged(build, so_far, result);
}

}  // namespace posescope
