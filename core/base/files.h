#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace posescope {

namespace fs = std::filesystem;

/// Holds bytes and whatever keeps them alive.
struct Bytes {
  std::string_view view;
  std::shared_ptr<const void> owner;
};

/// Returns the name of a file or folder, without the folders above it.
std::string last_name(const fs::path& path);

/// Returns the extension with its dot, in lower case.
std::string extension_of(const fs::path& path);

/// Fails with "this is a Git LFS pointer, not `expected`" or the like, as far as the first bytes tell.
[[noreturn]] void fail_as_foreign(std::string_view bytes, std::string_view expected);

/// Returns the folder of the bundled model, demo clip and font, found from the program's own place.
fs::path data_folder();

/// Makes `data_folder` start from this file instead. A library calls it as it is loaded, since the program is not ours.
void look_for_data_beside(const fs::path& library);

/// Returns `$XDG_CACHE_HOME`, or `~/.cache`.
fs::path cache_home();

/// Returns an environment variable, or "" if it is unset.
std::string environment(const char* name);

/// Returns the path in an environment variable, in which `~` stands for the home folder.
fs::path path_variable(const char* name, const fs::path& otherwise);

/// Returns the first word of a small text file, or "" if there is none.
std::string first_word(const fs::path& path);

}  // namespace posescope
