#include "support.h"

#include <fstream>
#include <sys/wait.h>
#include <thread>

#include "base/output_file.h"

namespace posescope::test {

std::string failure_of(const std::function<void()>& job) {
  try {
    job();
  } catch (const Error& error) {
    return error.what();
  }
  return "no failure";
}

Folder::Folder() : path(scratch_name(fs::canonical(fs::temp_directory_path()) / "test")) { fs::create_directory(path); }

Folder::~Folder() {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

Variable::Variable(const char* name, const std::string& value) : name_(name) {
  if (const char* before = std::getenv(name)) before_ = before;
  setenv(name, value.c_str(), 1);
}

Variable::~Variable() {
  if (before_)
    setenv(name_, before_->c_str(), 1);
  else
    unsetenv(name_);
}

Tensor Random::tensor(const Shape& shape, float size) {
  Tensor result = Tensor::zeros(DType::f32, shape);
  std::generate_n(result.floats(), result.size(),
                  [&] { return size * static_cast<float>(between(-100'000, 100'000)) / 1e5F; });
  return result;
}

std::vector<float> values_of(const Tensor& tensor) {
  const Tensor dense = tensor.as(DType::f32);
  return {dense.floats(), dense.floats() + dense.size()};
}

std::string contents(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

Bytes bytes_of_text(std::string text) {
  const auto owner = std::make_shared<std::string>(std::move(text));
  return {*owner, owner};
}

bool eventually(const std::function<bool()>& condition) {
  for (const double end = steady_seconds() + 300; steady_seconds() < end;
       std::this_thread::sleep_for(std::chrono::milliseconds(2))) {
    if (condition()) return true;
  }
  return false;
}

fs::path tests_folder() { return TESTS; }

fs::path checkpoint(const std::string& kind) { return tests_folder() / "data/checkpoints" / kind; }

std::string network(const std::string& kind) { return tests_folder() / "data/networks" / (kind + ".onnx"); }

Backend tampered_backend(const std::function<void(Graph&)>& tamper) {
  Backend backend = find_backend("cpu");
  backend.name = "tampered";  // Under the same name it would be a network that is compared with itself.
  backend.compile = [tamper, compile = backend.compile](Graph graph, const CompileOptions& options) {
    tamper(graph);
    return compile(graph, options);
  };
  return backend;
}

Outcome shell(const Folder& folder, const std::string& command) {
  const Folder logs;
  const std::string usual_path = environment("PATH"), mac_tools = MAC_TOOLS;
  const Variable path("TEST_PATH",
                      fs::path(PROGRAM).parent_path().string() + ":" + (mac_tools.empty() ? usual_path : mac_tools));
  const Variable real_path("REAL_PATH", usual_path), list("MAC_TOOLS", tests_folder() / "platform/apple/mac-tools.txt"),
      refused("NOT_ON_A_MAC", logs / "refused"), demo("DEMO", data_folder() / "demo.mp4");
  const std::string preamble =
      R"(PATH=$TEST_PATH; command_not_found_handle() { echo "$1" >>"$NOT_ON_A_MAC"; return 127; }; )";
  const Variable here("HERE", folder.path), there("LOGS", logs.path), script("SCRIPT", preamble + command),
      settings("XDG_CONFIG_HOME", logs.path);
  const int status =
      std::system(R"(cd "$HERE" && env -u DISPLAY -u WAYLAND_DISPLAY -u QT_QPA_PLATFORM bash -c "$SCRIPT" )"
                  R"(</dev/null >"$LOGS/out" 2>"$LOGS/err")");
  EXPECT_EQ(contents(logs / "refused"), "") << "a Mac lacks that; see tests/platform/apple/mac-tools.txt\n" << command;
  return {WEXITSTATUS(status), contents(logs / "out"), contents(logs / "err")};
}

}  // namespace posescope::test
