#include "models/hub.h"

#include "server.h"
#include "support.h"

namespace posescope::test {
namespace {

const std::string commit(40, 'c'), config = "{}\n", weights = "abc";
const std::string config_hash = "0967ef424bce6791893e9a57bb952f80fd536e93";  // from git hash-object
const std::string weights_hash = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";  // from FIPS 180-2
const std::vector<std::string> files{"config.json", "model.safetensors"};

/// A hub that keeps its large file on another server, as the real one does.
class HubTest : public testing::Test {
 protected:
  HubTest() {
    hub.endpoint = site.url();
    hub.cache = folder.path;
    hub.token = "secret";
    hub.offline = false;
  }

  fs::path fetch(const Progress& progress = ignore_progress) const { return hub.fetch("owner/model", files, progress); }

  std::string log() {
    const std::lock_guard lock(mutex);
    return std::exchange(storage_log, "");
  }

  void answer_as_storage(const std::string& request, const Server::Send& send) {
    const std::lock_guard lock(mutex);
    storage_log += request;
    const bool ranged = honours_ranges && request.find("Range: bytes=2-") != std::string::npos;
    send(ranged ? "HTTP/1.1 206 Partial\r\nContent-Range: bytes 2-2/3\r\nContent-Length: 1\r\n\r\nc"
                : "HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\n" + served);
  }

  void answer_as_hub(const std::string& request, const Server::Send& send) {
    const std::lock_guard lock(mutex);
    const std::string start = "\r\nX-Repo-Commit: " + stated_commit + "\r\n";
    if (request.find("Bearer secret") == std::string::npos)
      send("HTTP/1.1 401 No\r\nContent-Length: 0\r\n\r\n");
    else if (request.find("config.json") != std::string::npos)
      send("HTTP/1.1 200 OK" + start + "ETag: W/\"" + config_hash + "\"\r\nContent-Length: 3\r\n\r\n" +
           (request.starts_with("GET") ? config : ""));
    else
      send("HTTP/1.1 302 Found" + start + "X-Linked-Etag: \"" + weights_hash +
           "\"\r\nX-Linked-Size: 3\r\nLocation: " + storage.url() + "/blob\r\nContent-Length: 0\r\n\r\n");
  }

  template <class Value>
  void set(Value& field, const std::type_identity_t<Value>& value) {
    const std::lock_guard lock(mutex);
    field = value;
  }

  Folder folder;
  std::mutex mutex;
  std::string served = weights, stated_commit = commit, storage_log;
  bool honours_ranges = true;
  Server storage{[this](const auto& request, const auto& send) { answer_as_storage(request, send); }};
  Server site{[this](const auto& request, const auto& send) { answer_as_hub(request, send); }};
  Hub hub;
};

TEST_F(HubTest, FillsTheCacheAndKeepsTheTokenFromOtherHosts) {
  EXPECT_EQ(fetch(), folder / "models--owner--model/snapshots" / commit);
  EXPECT_EQ(contents(fetch() / "config.json"), config);
  EXPECT_THAT(log(), testing::AllOf(HasSubstr("GET /blob"), testing::Not(HasSubstr("secret"))));
  hub.offline = true;
  EXPECT_EQ(contents(fetch() / "model.safetensors"), weights);
  EXPECT_EQ(log(), "");
  EXPECT_THAT(hub.cached_names(), testing::ElementsAre("owner/model"));
}

TEST_F(HubTest, ResumesWhetherOrNotTheServerHonoursRanges) {
  for (const bool honours : {true, false}) {
    fs::remove_all(folder / "models--owner--model");
    set(honours_ranges, honours);
    set(served, "ab");
    EXPECT_FAILS(fetch(), "the connection failed");
    EXPECT_FALSE(fs::exists(folder / "models--owner--model/snapshots" / commit / "model.safetensors"));
    set(served, weights);
    EXPECT_EQ(contents(fetch() / "model.safetensors"), weights);
    EXPECT_THAT(log(), HasSubstr("Range: bytes=2-"));
  }
}

TEST_F(HubTest, KeepsNothingThatFailsItsHashOrIsCancelled) {
  set(served, "abd");
  EXPECT_FAILS(fetch(), "does not match its hash");
  set(served, weights);
  EXPECT_THROW(fetch([](const std::string& activity, double) {
                 activity == "Downloading model.safetensors" ? throw Cancelled() : void();
               }),
               Cancelled);
  EXPECT_FALSE(hub.cached("owner/model", files));
  EXPECT_EQ(contents(fetch() / "model.safetensors"), weights);
}

TEST_F(HubTest, SaysWhyNotAndHowToUseAFolder) {
  hub.token = "";
  EXPECT_FAILS(fetch(), "the hub refused it (HTTP 401");
  EXPECT_FAILS(fetch(), "--model FOLDER");
  hub.offline = true;
  EXPECT_FAILS(fetch(), "HF_HUB_OFFLINE");
}

TEST_F(HubTest, NoNameLeavesTheCache) {
  for (const char* name : {"../x", "a/..", "a/b/c", "/a", "a/b?c"}) EXPECT_FALSE(is_hub_name(name)) << name;
  set(stated_commit, "../../../escaped");
  EXPECT_FAILS(fetch(), "no valid commit");
  EXPECT_TRUE(fs::is_empty(folder.path));
}

TEST(Hub, ReadsTheEnvironment) {
  const Variable home("HF_HOME", "/home"), cache("HF_HUB_CACHE", ""), endpoint("HF_ENDPOINT", "http://127.0.0.1:1/"),
      token("HF_TOKEN", "t"), offline("HF_HUB_OFFLINE", "True");
  const Hub hub;
  EXPECT_EQ(std::tuple(hub.cache, hub.endpoint, hub.token, hub.offline),
            std::tuple("/home/hub", "http://127.0.0.1:1", "t", true));
}

}  // namespace
}  // namespace posescope::test
