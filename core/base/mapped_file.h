#pragma once

#include "base/files.h"

namespace posescope {

/// Files of weights are mapped from this size on, so that a model is not held in memory beside its packed copy.
constexpr int64_t least_mapped_bytes = int64_t{64} << 20;

/// Mapping a file safely takes a handler for SIGBUS, which is not a library's to set. So only our own program maps, and
/// calls this before any thread starts.
void allow_mapped_files();

/// Reads a file of weights, or maps a large one. If a mapped file is shortened later, its bytes read as zeros, so
/// whoever reads them calls `require_unchanged` afterwards.
Bytes load_weights(const fs::path& path);

// These functions take the `owner` of any bytes, and do nothing unless it is a mapped file.

bool is_mapped(const std::shared_ptr<const void>& owner);

/// Tells whether the file has been written to since it was mapped, or could not be read.
bool has_changed(const std::shared_ptr<const void>& owner);
void require_unchanged(const std::shared_ptr<const void>& owner);

/// Gives back the memory of these bytes, which are read again when they are next touched. Fails if they have changed.
void release_pages(const std::shared_ptr<const void>& owner, const void* data, size_t size);

}  // namespace posescope
