#pragma once

#include "base/files.h"

// These are the kinds of model file that people have, and that posescope can't read.
namespace posescope {

bool is_foreign_model(const fs::path& path);

/// Fails, if the file is of such a kind, with how to get one that works.
void refuse_foreign_model(const fs::path& path);

}  // namespace posescope
