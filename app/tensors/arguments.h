#pragma once

#include "commands.h"
#include "tensor/tensor_file.h"

namespace posescope::app {

/// Fails unless `text` is a whole number that is not negative.
int64_t parse_count(const std::string& text, std::string_view what);

RawLayout layout_of(const RawOptions& options);

/// An argument names one file, or the files of a numbered series, which must have no gap.
struct NumberedFile {
  fs::path path;
  std::optional<int64_t> number;
};
std::vector<NumberedFile> files_of(const std::string& argument);

/// Returns the tensor of this name in a safetensors file, or the only one in any file.
Tensor read_one(const fs::path& path, const std::string& name, const RawLayout& raw);

}  // namespace posescope::app
