// What earlier releases promised. Each folder of tests/data/releases holds what that commit's own program gave.
#include <set>
#include <sys/socket.h>

#include "base/output_file.h"
#include "command.h"
#include "pretend_hub.h"

namespace posescope::test {
namespace {

/// Like "/lanes/network_ms/p50". An array's elements share its path.
void gather_keys(const Json& value, const std::string& path, std::set<std::string>& keys) {
  if (!value.is_structured()) return;
  for (const auto& item : value.items()) {
    const std::string inner = value.is_object() ? path + "/" + item.key() : path;
    keys.insert(inner);
    gather_keys(item.value(), inner, keys);
  }
}

struct Release : Command, testing::WithParamInterface<const char*> {
  static Json recorded(const char* file) { return read_json(tests_folder() / "data/releases" / GetParam() / file); }

  const Variable cache{"HF_HOME", folder.path}, offline{"HF_HUB_OFFLINE", "1"};
};

TEST_P(Release, CommandsGiveTheSameStatusFilesAndKeys) {
  const auto [socket, port] = bind_loopback(SOCK_DGRAM);
  const Variable osc("PORT", std::to_string(port));
  for (const Json& command : recorded("commands.json")) {
    SCOPED_TRACE(command["run"]);
    const std::string printed = sh(command["run"], command["status"]);
    for (const auto& written : command["writes"].items()) {
      const std::string& name = written.key();
      const std::string text = name == "-" ? printed : contents(folder / name);
      EXPECT_FALSE(text.empty()) << name;
      EXPECT_TRUE(text.starts_with(written.value().value("starts", ""))) << name;
      if (!written.value().contains("keys")) continue;
      std::set<std::string> keys;
      gather_keys(name.ends_with(".json") ? Json::parse(text) : Json(lines_of(text)), "", keys);
      // The only hand in these frames is a left one, which f0e7a4c also gave as a right one.
      if (keys.contains("/people/hands/left")) keys.insert("/people/hands/right");
      EXPECT_THAT(keys, testing::IsSupersetOf(written.value()["keys"].get<std::vector<std::string>>())) << name;
    }
  }
  close(socket);
}

TEST_P(Release, FlagsAreAllThere) {
  const Json all = recorded("flags.json");
  for (const auto& command : all.items()) {
    const std::string help = sh("posescope " + command.key() + " --help");
    for (const std::string flag : command.value())
      EXPECT_THAT(help, testing::ContainsRegex("[ ,]" + flag + "[ ,{\n]")) << command.key();
  }
}

TEST_P(Release, DownloadedModelsOpen) {
  const Json files = recorded("cache.json");
  for (const auto& file : files.items()) {
    const fs::path path = folder / file.key();
    const Json& made = file.value();
    fs::create_directories(path.parent_path());
    if (made.contains("link"))
      fs::create_symlink(made["link"], path);
    else if (made.contains("zip"))
      write_file(path, deployed_zip(network(made["zip"])));
    else
      write_file(path, made.contains("copy") ? contents(checkpoint(made["copy"])) : made["text"].get<std::string>());
  }
  EXPECT_THAT(sh("posescope models"), HasSubstr("owner/model"));
  EXPECT_EQ(poses("demo --frames 1 --model owner/model --box 0,0,50,50").at(1)["people"].at(0)["keypoints"].size(), 3);
  if (files.dump().find("rtmpose-t") != std::string::npos)
    EXPECT_EQ(poses("demo --frames 1 --model rtmpose-t --box 0,0,50,50").at(1)["people"].at(0)["keypoints"].size(), 17);
}

INSTANTIATE_TEST_SUITE_P(All, Release, testing::Values("6b97539", "f0e7a4c", "0aa9061"),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace posescope::test
