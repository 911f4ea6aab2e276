#include "base/files.h"

#include <climits>
#include <cstdlib>
#include <fstream>
#include <unistd.h>
#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

#include "base/error.h"
#include "base/text.h"

namespace posescope {
namespace {

fs::path& library_path() {
  static fs::path path;
  return path;
}

fs::path program_path() {
#ifdef __APPLE__
  std::string path(PATH_MAX, '\0');
  uint32_t size = PATH_MAX;
  _NSGetExecutablePath(path.data(), &size);
  return fs::canonical(path.c_str());
#else
  return fs::canonical("/proc/self/exe");
#endif
}

}  // namespace

std::string last_name(const fs::path& path) { return (path.has_filename() ? path : path.parent_path()).filename(); }

std::string extension_of(const fs::path& path) { return lower_case(path.extension().string()); }

void fail_as_foreign(std::string_view bytes, std::string_view expected) {
  const std::string start = lower_case(bytes.substr(0, 64));
  const auto is = [&](std::string_view what) { fail("this is {}, not {}", what, expected); };
  if (start.starts_with("version https://git-lfs")) is("a Git LFS pointer (fetch the file with git lfs pull)");
  if (start.find("<html") != std::string::npos || start.find("<!doctype") != std::string::npos) is("an HTML page");
  if (start.starts_with("pk\3\4")) is("a zip archive, such as a PyTorch .pth checkpoint");
  if (start.starts_with("\x80\x02")) is("a Python pickle, such as a PyTorch .pth checkpoint");
  fail("this is not {}", expected);
}

fs::path data_folder() {
  if (const std::string chosen = environment("POSESCOPE_DATA"); !chosen.empty()) return chosen;
  const fs::path here = (library_path().empty() ? program_path() : library_path()).parent_path();
  // The program may be installed, in an app bundle, or in the build folder or a Python package.
  for (const char* place : {"../share/posescope", "../Resources/data", "data"}) {
    if (fs::is_directory(here / place)) return (here / place).lexically_normal();
  }
  return here / "data";
}

void look_for_data_beside(const fs::path& library) { library_path() = library; }

fs::path cache_home() { return path_variable("XDG_CACHE_HOME", fs::path(environment("HOME")) / ".cache"); }

fs::path path_variable(const char* name, const fs::path& otherwise) {
  const std::string value = environment(name);
  if (value == "~" || value.starts_with("~/")) return environment("HOME") + value.substr(1);
  return value.empty() ? otherwise : fs::path(value);
}

std::string first_word(const fs::path& path) {
  std::string word;
  std::ifstream(path) >> word;
  return word;
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace posescope
