#pragma once

#include "frame/source_info.h"

namespace posescope {

/// Returns a file's size and a hash of samples from all over it. It reads at most 256 kB.
std::string digest_of(const fs::path& file);

/// Returns a hash of every byte, as results need: a correction can change a few and keep the size.
std::string whole_digest_of(const fs::path& file);

/// Returns an empty fingerprint unless the source's first file is a regular one.
Fingerprint fingerprint_of(const SourceInfo& source, const cv::Mat& first_frame);

/// Returns why `found` is not the source that results were `made` from, or "" if it is, or if they have no fingerprint.
/// A copy in another size passes if it has as many frames, at the same rate, and begins alike. A re-encoded copy of the
/// same size passes that way only if the user has `named` it, since another take from a fixed camera could pass for
/// one.
std::string explain_other_source(const SourceInfo& made, const SourceInfo& found, bool named = false);

/// Fails with that explanation, if there is one.
void require_same_source(const SourceInfo& made, const SourceInfo& found, bool named = false);

}  // namespace posescope
