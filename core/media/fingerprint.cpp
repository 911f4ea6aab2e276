#include "media/fingerprint.h"

#include <opencv2/imgproc.hpp>

#include "base/digest.h"
#include "base/error.h"
#include "base/input_file.h"

namespace posescope {
namespace {

constexpr int64_t sample_count = 16, sample_bytes = 16 << 10;

/// Encoding and resizing move a thumbnail's cell by a level or two.
constexpr int most_level_change = 4;

/// Containers round a rate differently, but 24 and 25 frames a second are 4% apart.
constexpr double most_rate_change = 0.02;

bool holds_file(const SourceInfo& source, const std::string& digest) {
  return source.fingerprint.digest == digest || std::ranges::any_of(source.files, [&](const fs::path& file) {
           std::error_code absent;
           return digest.starts_with(fmt::format("{}-", fs::file_size(file, absent))) && digest_of(file) == digest;
         });
}

}  // namespace

std::string digest_of(const fs::path& path) {
  const InputFile file(path);
  Digest digest(Digest::Kind::sha256);
  const int64_t last_start = std::max<int64_t>(0, file.size() - sample_bytes);
  for (int64_t i = 0; i < sample_count; ++i) digest.add(file.read(last_start * i / (sample_count - 1), sample_bytes));
  return fmt::format("{}-{}", file.size(), digest.hex().substr(0, 16));
}

std::string whole_digest_of(const fs::path& path) {
  constexpr int64_t piece = 1 << 20;
  const InputFile file(path);
  Digest digest(Digest::Kind::sha256);
  for (int64_t start = 0; start < file.size(); start += piece) digest.add(file.read(start, piece));
  return digest.hex();
}

Fingerprint fingerprint_of(const SourceInfo& source, const cv::Mat& first_frame) {
  if (source.files.empty() || !fs::is_regular_file(source.files[0])) return {};
  cv::Mat small, grey;
  cv::resize(first_frame, small, {8, 8}, 0, 0, cv::INTER_AREA);
  cv::cvtColor(small, grey, cv::COLOR_BGR2GRAY);
  return {digest_of(source.files[0]), source.frames, {grey.datastart, grey.dataend}};
}

std::string explain_other_source(const SourceInfo& made, const SourceInfo& found, bool named) {
  const Fingerprint &wanted = made.fingerprint, &has = found.fingerprint;
  if (wanted.digest.empty() || holds_file(found, wanted.digest)) return "";
  // A folder's results go by the pictures' names, so the user's word is enough where its first picture has gone.
  if (named && found.kind == SourceKind::pictures && wanted.frames > 1) return "";

  const auto alike = [](int a, int b) { return std::abs(a - b) <= most_level_change; };
  std::string reason;
  if (has.frames != wanted.frames)
    reason = fmt::format("it has {} frames, and theirs had {}", has.frames, wanted.frames);
  else if (std::abs(found.fps - made.fps) > most_rate_change * made.fps)
    reason =
        fmt::format("it plays at {:.4g} frames a second, and theirs at {:.4g}", found.played_fps(), made.played_fps());
  else if (!std::ranges::equal(has.thumbnail, wanted.thumbnail, alike))
    reason = "it begins with another picture";
  else if (found.size == made.size && !named)
    reason = "its contents have changed";
  else
    return "";
  return fmt::format("{} is not the source that the results were made from: {}", found.name, reason);
}

void require_same_source(const SourceInfo& made, const SourceInfo& found, bool named) {
  if (const std::string reason = explain_other_source(made, found, named); !reason.empty()) throw Error(reason);
}

}  // namespace posescope
