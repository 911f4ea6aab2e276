#pragma once

#include <cstdint>

/// Input past these is refused before memory is spent on it. docs/formats.md lists them for users.
namespace posescope::limits {

constexpr int64_t picture_pixels = int64_t{1} << 27;

/// This holds for a JSON file or header, and for one line of results.
constexpr int64_t header_bytes = int64_t{4} << 20;

constexpr int64_t label_bytes = int64_t{1} << 30;
constexpr int64_t file_bytes = (int64_t{2} << 30) - 1;  // The decoders of pictures and networks count in 32 bits.
constexpr int json_depth = 32;
constexpr int tensor_rank = 8;
constexpr int64_t tensor_elements = int64_t{1} << 30;
constexpr int64_t tensor_file_bytes = 8 * tensor_elements + header_bytes;
constexpr int64_t graph_bytes = int64_t{16} << 30;  // This counts all weights and activations as float32.

constexpr int graph_values = 20'000;
constexpr int file_nodes = 50'000;

/// This counts the constants that a network works out for itself, and its sparse weights once they are expanded.
constexpr int64_t computed_elements = int64_t{1} << 25;

constexpr int64_t unpacked_bytes = int64_t{2} << 30;  // This holds for each file in a zip archive.
constexpr int people = 200;                           // This holds for a frame, unless the user asks for more.
constexpr int asked_people = 1000;
constexpr int64_t stream_backlog_bytes = int64_t{256} << 20;  // This counts a stream's packets that wait to be decoded.
constexpr int threads = 256;
constexpr double capture_rate = 5000;  // Beyond this, frames are too close in time to be told apart.

}  // namespace posescope::limits
