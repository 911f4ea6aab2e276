#pragma once

#include <cstdint>

/// Input past these is refused before memory is spent on it. docs/formats.md lists them for users.
namespace posescope::limits {

constexpr int64_t picture_pixels = int64_t{1} << 27;
constexpr int64_t header_bytes = int64_t{4} << 20;  // a JSON file or header, or one line of results
constexpr int64_t label_bytes = int64_t{1} << 30;
constexpr int64_t file_bytes = (int64_t{2} << 30) - 1;  // The decoders of pictures and networks count in 32 bits.
constexpr int json_depth = 32;
constexpr int tensor_rank = 8;
constexpr int64_t tensor_elements = int64_t{1} << 30;
constexpr int64_t tensor_file_bytes = 8 * tensor_elements + header_bytes;
constexpr int64_t graph_bytes = int64_t{16} << 30;     // all weights and activations, as float32
constexpr int64_t sparse_elements = int64_t{1} << 25;  // of a network, once expanded
constexpr int graph_values = 20'000;
constexpr int onnx_nodes = 50'000;
constexpr int64_t computed_elements = int64_t{1} << 25;  // of the constants that an ONNX network works out for itself
constexpr int64_t unpacked_bytes = int64_t{2} << 30;     // one file in a zip archive
constexpr int people = 200;                              // in a frame, unless the user asks for more
constexpr int64_t stream_backlog_bytes = int64_t{256} << 20;  // still encoded
constexpr int threads = 256;

}  // namespace posescope::limits
