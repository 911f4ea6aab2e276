#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace posescope {

namespace fs = std::filesystem;

/// Bytes and whatever keeps them alive.
struct Bytes {
  std::string_view view;
  std::shared_ptr<const void> owner;
};

/// Of a file or folder, without the folders above it.
std::string last_name(const fs::path& path);

/// With its dot, in lower case.
std::string extension_of(const fs::path& path);

/// Fails with "this is a Git LFS pointer, not `expected`" or the like, as far as the first bytes tell.
[[noreturn]] void fail_as_foreign(std::string_view bytes, std::string_view expected);

/// The folder of the bundled model, demo clip and font, found from the program's own place.
fs::path data_folder();

/// `$XDG_CACHE_HOME`, or `~/.cache`.
fs::path cache_home();

/// An environment variable, or "" if it is unset.
std::string environment(const char* name);

/// The path in an environment variable, in which `~` stands for the home folder.
fs::path path_variable(const char* name, const fs::path& otherwise);

/// Of a small text file, or "" if there is none.
std::string first_word(const fs::path& path);

}  // namespace posescope
