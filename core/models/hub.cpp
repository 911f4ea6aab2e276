#include "models/hub.h"

#include <algorithm>
#include <fstream>
#include <sys/file.h>
#include <thread>
#include <unistd.h>
#include <utility>

#include "base/digest.h"
#include "base/error.h"
#include "base/output_file.h"
#include "base/text.h"

namespace posescope {
namespace {

/// Commits and hashes from the server become file names, so they may be nothing else.
bool is_hash(std::string_view text) {
  return (text.size() == 40 || text.size() == 64) &&
         text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::string first_word(const fs::path& path) {
  std::string word;
  std::ifstream(path) >> word;
  return word;
}

/// Large files are known by their SHA-256, and small ones by their Git object's SHA-1.
bool matches(const fs::path& path, const std::string& hash) {
  if (fs::file_size(path) == 0) return false;
  const Bytes file = map_file(path);
  Digest digest(hash.size() == 64 ? Digest::Kind::sha256 : Digest::Kind::sha1);
  if (hash.size() == 40) digest.add(fmt::format("blob {}{}", file.view.size(), '\0'));
  constexpr size_t piece = 16 << 20;
  for (size_t at = 0; at < file.view.size(); at += piece) {
    const std::string_view bytes = file.view.substr(at, piece);
    digest.add(bytes);
    release_pages(file.owner, bytes.data(), bytes.size());
  }
  return digest.hex() == hash;
}

void check(const Response& response) {
  if (response.status < 400) return;
  const bool denied = response.status == 401 || response.status == 403;
  fail("the hub refused it (HTTP {}; {})", response.status,
       denied                   ? "check the name, and set HF_TOKEN for a private or gated model"
       : response.status == 404 ? "it has no such model or file"
                                : "try again later");
}

}  // namespace

bool is_hub_name(std::string_view name) {
  const auto valid = [](const std::string& part) {
    const auto allowed = [](char c) {
      return std::isalnum(c, std::locale::classic()) || c == '-' || c == '_' || c == '.';
    };
    return !part.empty() && part[0] != '.' && part.find("..") == std::string::npos &&
           part.find("--") == std::string::npos && std::ranges::all_of(part, allowed);
  };
  const std::vector<std::string> parts = split(name, '/');
  return parts.size() == 2 && std::ranges::all_of(parts, valid);
}

Hub::Hub() : endpoint(environment("HF_ENDPOINT")), token(environment("HF_TOKEN")), cache(environment("HF_HUB_CACHE")) {
  const fs::path home =
      environment("HF_HOME").empty() ? cache_home() / "huggingface" : fs::path(environment("HF_HOME"));
  if (endpoint.empty()) endpoint = "https://huggingface.co";
  if (endpoint.ends_with('/')) endpoint.pop_back();
  if (token.empty()) token = first_word(home / "token");
  if (cache.empty()) cache = home / "hub";
  const std::string flag = lower_case(environment("HF_HUB_OFFLINE"));
  offline = flag == "1" || flag == "true" || flag == "yes" || flag == "on";
}

fs::path Hub::folder_of(const std::string& name) const {
  if (!is_hub_name(name)) fail("'{}' is not a Hugging Face name, which is like owner/model", name);
  return cache / ("models--" + join(split(name, '/'), "--"));
}

std::optional<fs::path> Hub::cached(const std::string& name, const std::vector<std::string>& files) const {
  const std::string commit = first_word(folder_of(name) / "refs" / "main");
  const fs::path snapshot = folder_of(name) / "snapshots" / commit;
  if (is_hash(commit) &&
      std::ranges::all_of(files, [&](const std::string& file) { return fs::exists(snapshot / file); }))
    return snapshot;
  return std::nullopt;
}

std::vector<std::string> Hub::cached_names() const {
  std::vector<std::string> names;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(cache, ignored)) {
    std::string name = entry.path().filename().string();
    const size_t dashes = name.find("--", 8);
    if (name.starts_with("models--") && dashes != std::string::npos &&
        is_hub_name(name = name.replace(dashes, 2, "/").substr(8)))
      names.push_back(name);
  }
  std::ranges::sort(names);
  return names;
}

Response Hub::follow(Request request, bool off_the_hub) const {
  for (int hop = 0; hop < 10; ++hop) {
    request.token = same_origin(request.url, endpoint) ? token : "";
    Response response = perform(request);
    check(response);
    // The hub describes a large file in the very response that points to where it is stored.
    if (response.redirect.empty() || (!off_the_hub && response.headers.contains("x-linked-etag"))) return response;
    request.url = response.redirect;
  }
  fail("the hub redirects in a circle");
}

Hub::Remote Hub::look_up(const std::string& url, const Progress& progress) const {
  const Response response = follow({.url = url, .tick = [&] { progress("Asking the hub", -1); }}, false);
  const bool linked = response.headers.contains("x-linked-etag");
  std::string hash = response.header(linked ? "x-linked-etag" : "etag");
  if (hash.starts_with("W/")) hash.erase(0, 2);
  std::erase(hash, '"');
  const std::string commit = response.header("x-repo-commit");
  if (!is_hash(hash) || !is_hash(commit))
    fail("{} does not answer like a Hugging Face hub: it gave no valid commit and hash", endpoint);
  const std::string size = response.header(
      response.redirect.empty() && !response.headers.contains("x-linked-size") ? "content-length" : "x-linked-size");
  return {url, commit, hash, static_cast<int64_t>(std::clamp(parse_number(size).value_or(-1), -1.0, 1e15))};
}

void Hub::download(const Remote& remote, const fs::path& blob, const std::string& label,
                   const Progress& progress) const {
  const fs::path partial = blob.string() + ".partial";
  const auto fail_on_disk = [&] { fail("{}: {}", partial.string(), std::generic_category().message(errno)); };
  const std::shared_ptr<std::FILE> file(std::fopen(partial.c_str(), "ab"), [](std::FILE* opened) {
    return opened != nullptr && std::fclose(opened) == 0;
  });
  if (!file) fail_on_disk();
  while (flock(fileno(file.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    progress("Waiting for another download of " + label, -1);
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  if (fs::exists(blob)) return;

  auto have = static_cast<int64_t>(fs::file_size(partial));
  bool first = true;
  const auto restart = [&] {
    fs::resize_file(partial, 0);
    have = 0;
  };
  const auto receive = [&](const Response& response, std::string_view bytes) {
    if (std::exchange(first, false) && response.status != 206) restart();  // the server ignores ranges
    if (remote.size >= 0 && have + std::ssize(bytes) > remote.size)
      fail("the hub sends more than the {} bytes that it announced", remote.size);
    if (std::fwrite(bytes.data(), 1, bytes.size(), file.get()) != bytes.size()) fail_on_disk();
    have += std::ssize(bytes);
  };
  const auto tick = [&] {
    progress("Downloading " + label,
             remote.size > 0 ? static_cast<double>(have) / static_cast<double>(remote.size) : -1);
  };
  if (have > remote.size) restart();
  if (have != remote.size) follow({.url = remote.url, .from = have, .receive = receive, .tick = tick}, true);
  if (std::fflush(file.get()) != 0) fail_on_disk();

  progress("Checking " + label, -1);
  if (!matches(partial, remote.hash)) {
    fs::remove(partial);
    fail("the download does not match its hash, and was deleted");
  }
  fs::rename(partial, blob);
}

fs::path Hub::fetch(const std::string& name, const std::vector<std::string>& files, const Progress& progress) const {
  if (const auto found = cached(name, files)) return *found;
  const fs::path folder = folder_of(name);
  std::string revision = "main";  // then the first file's commit, so that all files are of one version
  try {
    if (offline) fail("it is not in the cache, and HF_HUB_OFFLINE is set");
    for (const std::string& file : files) {
      const Remote remote = look_up(fmt::format("{}/{}/resolve/{}/{}", endpoint, name, revision, file), progress);
      if (revision == "main") revision = remote.commit;
      const fs::path blob = folder / "blobs" / remote.hash, link = folder / "snapshots" / revision / file;
      fs::create_directories(blob.parent_path());
      if (!fs::exists(blob)) about(file, [&] { download(remote, blob, file, progress); });
      fs::create_directories(link.parent_path());
      fs::remove(link);
      fs::create_symlink(fs::path("../../blobs") / remote.hash, link);
    }
  } catch (const Cancelled&) {
    throw;
  } catch (const std::exception& error) {
    fail("{}: {}. To use a folder instead, put {} in one and pass --model FOLDER", name, error.what(),
         join(files, ", "));
  }
  fs::create_directories(folder / "refs");
  write_file(folder / "refs" / "main", revision);
  return folder / "snapshots" / revision;
}

}  // namespace posescope
