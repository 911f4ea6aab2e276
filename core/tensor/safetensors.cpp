#include <algorithm>

#include "base/json.h"
#include "base/limits.h"
#include "tensor/formats.h"

namespace posescope {
namespace {

Tensor parse_entry(const Json& entry, std::string_view body, const std::shared_ptr<const void>& owner) {
  const auto has = [&](const char* key, Json::value_t type) {
    return entry.contains(key) && entry[key].type() == type;
  };
  if (!has("dtype", Json::value_t::string) || !has("shape", Json::value_t::array) ||
      !has("data_offsets", Json::value_t::array) || entry["data_offsets"].size() != 2) {
    fail("the header must give its dtype, shape and two data_offsets");
  }
  const DType type = parse_dtype(entry["dtype"].get<std::string>());
  Shape shape;
  for (const Json& extent : entry["shape"])
    shape.push_back(whole_number(extent, "an extent", 0, limits::tensor_elements));
  constexpr int64_t largest_offset = int64_t{1} << 52;
  const int64_t begin = whole_number(entry["data_offsets"][0], "its first offset", 0, largest_offset);
  const int64_t end = whole_number(entry["data_offsets"][1], "its second offset", begin, largest_offset);
  if (end > std::ssize(body))
    fail("offset {} lies outside the file's {} bytes of data; the file may be truncated", end, body.size());
  if (const int64_t needed = count(shape) * info(type).size; needed != end - begin) {
    fail("shape {} of {} needs {} bytes, but its offsets span {}", to_string(shape), info(type).name, needed,
         end - begin);
  }
  return Tensor::view(type, shape, body.data() + begin, owner);
}

}  // namespace

std::vector<NamedTensor> parse_safetensors(const Bytes& file) {
  const auto length = number_at<uint64_t>(file.view, 0);
  if (number_at<char>(file.view, 8) != '{') fail_as_foreign(file.view, "a safetensors file");
  if (length > limits::header_bytes)
    fail("the header's length of {} bytes is past the limit of {} MB", length, limits::header_bytes >> 20);
  if (8 + length > file.view.size()) fail("the file is truncated inside its header");
  const Json header = with_context("the header is broken", [&] { return parse_json(file.view.substr(8, length)); });
  std::vector<NamedTensor> tensors;
  for (const auto& item : header.items()) {
    if (item.key() == "__metadata__") continue;
    with_context(fmt::format("tensor '{}'", item.key()), [&] {
      tensors.push_back({item.key(), parse_entry(item.value(), file.view.substr(8 + length), file.owner)});
    });
  }
  return tensors;
}

std::string safetensors_header(const NamedTensor& entry) {
  std::string type(info(entry.tensor.type).short_name);
  for (char& c : type) c = std::toupper(c, std::locale::classic());
  std::string text =
      to_text({{entry.name,
                {{"dtype", type}, {"shape", entry.tensor.shape}, {"data_offsets", {0, entry.tensor.bytes().size()}}}}});
  text.append(7 - (text.size() + 7) % 8, ' ');
  return bytes_of(uint64_t{text.size()}) + text;
}

}  // namespace posescope
