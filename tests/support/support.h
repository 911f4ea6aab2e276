#pragma once

#include <gmock/gmock.h>
#include <random>

#include "backends/backend.h"
#include "base/error.h"
#include "base/files.h"
#include "tensor/compare.h"

namespace posescope::test {

using testing::HasSubstr;

/// The message of what `job` throws, or "no failure".
std::string failure_of(const std::function<void()>& job);
#define EXPECT_FAILS(statement, part) EXPECT_THAT(failure_of([&] { statement; }), HasSubstr(part))

/// A temporary folder.
struct Folder {
  Folder();
  ~Folder();
  fs::path operator/(const fs::path& name) const { return path / name; }

  fs::path path;
};

/// Sets an environment variable for a while.
class Variable {
 public:
  Variable(const char* name, const std::string& value);
  ~Variable();

 private:
  const char* name_;
  std::optional<std::string> before_;
};

struct Random {
  std::mt19937 generator{7};

  int64_t between(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(generator() % (most - least + 1));
  }
  Tensor tensor(const Shape& shape, float size = 1);
};

std::vector<float> values_of(const Tensor& tensor);
std::string contents(const fs::path& path);
Bytes bytes_of_text(std::string text);

/// Waits for something that another thread will bring about. The long patience only ends a hang.
bool eventually(const std::function<bool()>& condition);

fs::path tests_folder();

/// A small ViTPose checkpoint with random weights.
fs::path checkpoint(const std::string& kind);

/// These are the kinds that `network` takes.
/// One of the tiny networks that know only the demo clip's man, such as "yolo.tflite". See make_known.py.
inline std::string known_network(const std::string& file) { return tests_folder() / "data/known" / file; }

inline const std::vector<std::string> network_kinds{"heatmaps", "transformer", "simcc17", "simcc26",
                                                    "simcc133", "yolo-pose",   "yolox",   "deployed"};

/// Returns the path of a tiny ONNX network with random weights.
std::string network(const std::string& kind);

/// `cpu`, after `tamper` has changed the graph.
Backend tampered_backend(const std::function<void(Graph&)>& tamper);

struct Outcome {
  int status;
  std::string out, err;
};

/// Runs a shell command in a folder, with the program as `posescope`, and `$DEMO` naming the demo clip.
/// The test fails if the command calls what a Mac doesn't have.
Outcome shell(const Folder& folder, const std::string& command);

}  // namespace posescope::test
