#include "hub/hub.h"

#include "base/output_file.h"
#include "server.h"
#include "support.h"

namespace posescope::test {
namespace {

const std::string commit(40, 'c'), config = "{}\n", weights = "abc";
const std::string config_hash = "0967ef424bce6791893e9a57bb952f80fd536e93";  // from git hash-object
const std::string weights_hash = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";  // from FIPS 180-2

bool files(const GetFile& get) {
  if (!get("config.json")) return false;
  get("optional.json");
  return get("deep/model.safetensors").has_value();
}

/// A hub that keeps its large file on another server, as the real one does.
class HubTest : public testing::Test {
 protected:
  HubTest() {
    hub.endpoint = site.url();
    hub.cache.folder = folder.path;
    hub.first_wait_seconds = 0;
    hub.symbolic_links = true;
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
    if (!faults.empty()) {
      send(faults.back());
      faults.pop_back();
    } else if (request.find("optional.json") != std::string::npos)
      send("HTTP/1.1 404 No\r\nContent-Length: 0\r\n\r\n");
    else if (request.find("Bearer secret") == std::string::npos)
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
  std::vector<std::string> faults;  // the hub's next answers, the last first
  Server storage{[this](const auto& request, const auto& send) { answer_as_storage(request, send); }};
  Server site{[this](const auto& request, const auto& send) { answer_as_hub(request, send); }};
  Hub hub;
};

TEST_F(HubTest, FillsTheCacheAndKeepsTheTokenFromOtherHosts) {
  EXPECT_EQ(fetch(), folder / "models--owner--model/snapshots" / commit);
  EXPECT_EQ(contents(fetch() / "config.json"), config);
  EXPECT_THAT(log(), testing::AllOf(HasSubstr("GET /blob"), testing::Not(HasSubstr("secret"))));
  hub.offline = true;
  EXPECT_EQ(contents(fetch() / "deep/model.safetensors"), weights);
  EXPECT_EQ(log(), "");
  EXPECT_THAT(hub.cache.names(), testing::ElementsAre("owner/model"));
}

TEST_F(HubTest, ResumesADroppedDownloadByItself) {
  set(served, "ab");
  EXPECT_EQ(contents(fetch() / "deep/model.safetensors"), weights);
  EXPECT_THAT(log(), HasSubstr("Range: bytes=2-"));
}

TEST_F(HubTest, GivesUpOnADownloadThatGetsNoFurtherAndResumesLater) {
  set(honours_ranges, false);
  set(served, "ab");
  EXPECT_FAILS(fetch(), "the connection failed");
  EXPECT_FALSE(fs::exists(folder / "models--owner--model/snapshots" / commit / "deep/model.safetensors"));
  set(served, weights);
  EXPECT_EQ(contents(fetch() / "deep/model.safetensors"), weights);
}

std::string refusal(int status, const std::string& header = "") {
  return fmt::format("HTTP/1.1 {} No\r\n{}Content-Length: 0\r\n\r\n", status, header);
}

TEST_F(HubTest, TriesFiveMoreTimesOnlyWhereThatMayHelp) {
  set(faults, std::vector(6, refusal(503)));
  EXPECT_FAILS(fetch(), "HTTP 503");
  set(faults, {refusal(403)});
  EXPECT_FAILS(fetch(), "HTTP 403");
  for (const char* header : {"Retry-After: 100\r\n", "RateLimit: \"api\";r=0;t=100\r\n"}) {
    set(faults, {refusal(429, header)});
    EXPECT_THROW(fetch([](const std::string& activity, double) {
                   if (activity.starts_with("Trying again")) throw Cancelled();
                 }),
                 Cancelled);
  }
  set(faults, {refusal(408), refusal(429), refusal(500), refusal(502), ""});
  EXPECT_EQ(contents(fetch() / "config.json"), config);
}

TEST_F(HubTest, KeepsOneCopyWithoutSymbolicLinks) {
  hub.symbolic_links = false;
  const fs::path file = fetch() / "deep/model.safetensors";
  EXPECT_EQ(contents(file), weights);
  EXPECT_FALSE(fs::is_symlink(file));
  EXPECT_TRUE(fs::is_empty(folder / "models--owner--model/blobs"));
}

TEST_F(HubTest, RemembersThatAFileDoesNotExist) {
  fetch();
  set(faults, {refusal(403)});
  EXPECT_NO_THROW(fetch());
  fs::remove_all(folder / "models--owner--model/.no_exist");
  EXPECT_FAILS(fetch(), "HTTP 403");
  hub.offline = true;
  EXPECT_NO_THROW(fetch());
}

TEST_F(HubTest, KeepsNothingThatFailsItsHashOrIsCancelled) {
  set(served, "abd");
  EXPECT_FAILS(fetch(), "does not match its hash");
  set(served, weights);
  EXPECT_THROW(fetch([](const std::string& activity, double) {
                 if (activity == "Downloading model.safetensors") throw Cancelled();
               }),
               Cancelled);
  EXPECT_FALSE(hub.cache.find("owner/model", files));
  EXPECT_EQ(contents(fetch() / "deep/model.safetensors"), weights);
}

TEST_F(HubTest, SaysWhyNot) {
  hub.token = "";
  EXPECT_FAILS(fetch(), "the hub refused it (HTTP 401");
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
  const Variable home("HF_HOME", "/home"), cache("HF_HUB_CACHE", ""), older("HUGGINGFACE_HUB_CACHE", ""),
      endpoint("HF_ENDPOINT", "http://127.0.0.1:1/"), token("HF_TOKEN", "t"), offline("HF_HUB_OFFLINE", "True");
  const Hub hub;
  EXPECT_EQ(std::tuple(hub.cache.folder, hub.endpoint, hub.token, hub.offline),
            std::tuple("/home/hub", "http://127.0.0.1:1", "t", true));
}

TEST(Hub, ReadsTheOlderVariablesOfTheHubsClient) {
  const Folder folder;
  write_file(folder / "secret", "t\r\n");
  const Variable home("HOME", folder.path), hf_home("HF_HOME", folder / "before"), cache("HF_HUB_CACHE", ""),
      older("HUGGINGFACE_HUB_CACHE", "~/models"), token("HF_TOKEN", ""), token_path("HF_TOKEN_PATH", "~/secret");
  const Hub hub;
  EXPECT_EQ(std::tuple(hub.cache.folder, hub.token), std::tuple(folder / "models", "t"));
}

}  // namespace
}  // namespace posescope::test
