#include "hub/archive.h"

#include <algorithm>
#include <archive.h>
#include <archive_entry.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"

namespace posescope {
namespace {

/// Goes through the files in turn.
class Reader {
 public:
  explicit Reader(std::string_view bytes) {
    archive_read_support_format_zip_seekable(zip_.get());
    if (archive_read_open_memory(zip_.get(), bytes.data(), bytes.size()) == ARCHIVE_OK) return;
    if (bytes.substr(0, 8).find("PK\3\4") != std::string_view::npos) fail("this zip archive is truncated or damaged");
    fail_as_foreign(bytes, "a zip archive");
  }

  /// Returns the next file's name. One that the locale can't spell is "".
  std::optional<std::string> next() {
    const int status = archive_read_next_header(zip_.get(), &entry_);
    if (status == ARCHIVE_EOF) return std::nullopt;
    if (status < ARCHIVE_WARN) fail_as_damaged();
    const char* name = archive_entry_pathname(entry_);
    return name != nullptr ? name : "";
  }

  std::string contents() {
    const int64_t size = archive_entry_size(entry_);
    if (size > limits::unpacked_bytes) fail("it unpacks to more than the limit of {} GB", limits::unpacked_bytes >> 30);
    std::string bytes;
    std::vector<char> piece(1 << 16);
    for (la_ssize_t got = 0; (got = archive_read_data(zip_.get(), piece.data(), piece.size())) != 0;) {
      if (got < 0 || std::ssize(bytes) + got > size) fail_as_damaged();
      bytes.append(piece.data(), got);
    }
    return bytes;
  }

 private:
  [[noreturn]] void fail_as_damaged() const {
    const char* reason = archive_error_string(zip_.get());
    fail("this zip archive can't be read: {}", split(reason != nullptr ? reason : "it is damaged", '\n')[0]);
  }

  std::unique_ptr<archive, decltype(&archive_read_free)> zip_{archive_read_new(), archive_read_free};
  archive_entry* entry_ = nullptr;
};

}  // namespace

Archive::Archive(Bytes file) : file_(std::move(file)) {
  Reader reader(file_.view);
  while (const std::optional<std::string> name = reader.next()) {
    if (!fs::path(*name).filename().string().starts_with("._")) names.push_back(*name);
  }
}

Bytes Archive::read(const std::string& name) const {
  Reader reader(file_.view);
  while (const std::optional<std::string> next = reader.next()) {
    if (*next != name) continue;
    const auto bytes = std::make_shared<std::string>(with_context(name, [&] { return reader.contents(); }));
    return {*bytes, bytes};
  }
  fail("the archive holds no '{:.100}'", name);
}

std::string Archive::only(std::string_view ending) const {
  const auto fits = [&](const std::string& name) { return lower_case(name).ends_with(ending); };
  const auto found = std::ranges::count_if(names, fits);
  if (found == 0) fail("the archive holds no {} file", ending);
  if (found > 1) fail("the archive holds {} {} files; unpack it, and name the one that you want", found, ending);
  return *std::ranges::find_if(names, fits);
}

}  // namespace posescope
