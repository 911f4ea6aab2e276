#include "hub/hub.h"

#include <algorithm>
#include <sys/file.h>
#include <thread>
#include <unistd.h>
#include <utility>

#include "base/digest.h"
#include "base/input_file.h"
#include "base/output_file.h"
#include "base/text.h"

namespace posescope {
namespace {

constexpr int most_retries = 5;
constexpr double longest_wait_seconds = 300;  // This is the hub's window for its rate limits.

std::string either_variable(const char* name, const char* older_name) {
  return environment(environment(name).empty() ? older_name : name);
}

bool is_true(const std::string& value) {
  const std::string flag = lower_case(value);
  return flag == "1" || flag == "true" || flag == "yes" || flag == "on";
}

/// Large files are known by their SHA-256, and small ones by their Git object's SHA-1.
bool matches(const fs::path& path, const std::string& hash) {
  if (fs::file_size(path) == 0) return false;
  const InputFile file(path);
  Digest digest(hash.size() == 64 ? Digest::Kind::sha256 : Digest::Kind::sha1);
  if (hash.size() == 40) digest.add(fmt::format("blob {}{}", file.size(), '\0'));
  constexpr int64_t piece = 1 << 20;
  for (int64_t at = 0; at < file.size(); at += piece) digest.add(file.read(at, piece));
  return digest.hex() == hash;
}

/// Returns the seconds to wait, from `Retry-After: 30` or from `RateLimit: "api";r=0;t=30`.
double wait_asked(const Response& response) {
  const std::vector<std::string> limit = split(response.header("ratelimit"), ';');
  const bool used_up = limit.size() == 3 && limit[1] == "r=0" && limit[2].starts_with("t=");
  return parse_number(used_up ? limit[2].substr(2) : response.header("retry-after")).value_or(0);
}

void check(const Response& response) {
  const long status = response.status;
  if (status < 400) return;
  const char* hint = "try again later";
  if (status == 401 || status == 403) hint = "check the name, and set HF_TOKEN for a private or gated model";
  if (status == 404) hint = "it has no such model or file";
  const std::string message = fmt::format("the hub refused it (HTTP {}; {})", status, hint);
  if (status == 408 || status == 429 || status >= 500) throw PassingFault(message, true, wait_asked(response));
  throw Error(message);
}

}  // namespace

Hub::Hub()
    : endpoint(environment("HF_ENDPOINT")),
      token(either_variable("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN")),
      offline(is_true(either_variable("HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"))),
      symbolic_links(!is_true(environment("HF_HUB_DISABLE_SYMLINKS"))) {
  if (endpoint.empty()) endpoint = "https://huggingface.co";
  if (endpoint.ends_with('/')) endpoint.pop_back();
  if (token.empty()) token = first_word(path_variable("HF_TOKEN_PATH", cache.home / "token"));
}

std::string Hub::absence() const {
  return offline ? "not downloaded, and HF_HUB_OFFLINE is set" : "not downloaded; posescope models pull fetches it";
}

/// The count of failures starts anew whenever `furthest` has grown.
void Hub::retrying(const std::function<void()>& attempt, const int64_t& furthest, const Progress& progress) const {
  for (int failures = 0;; ++failures) {
    const int64_t before = furthest;
    try {
      return attempt();
    } catch (const PassingFault& fault) {
      if (furthest > before) failures = 0;
      // Someone with no network should hear so at once.
      if (failures == most_retries || (failures == 0 && !fault.connected) || fault.wait_seconds > longest_wait_seconds)
        throw;
      const double end =
          steady_seconds() + std::max(first_wait_seconds * std::min(1 << failures, 8), fault.wait_seconds);
      while (steady_seconds() < end) {
        progress(fmt::format("Trying again: {}", fault.what()), -1);
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
      }
    }
  }
}

Response Hub::request_with_redirects(Request request, bool off_the_hub) const {
  for (int hop = 0; hop < 10; ++hop) {
    request.token = same_origin(request.url, endpoint) ? token : "";
    Response response = perform(request);
    if (response.status == 404 && !off_the_hub) return response;
    check(response);
    // The hub describes a large file in the very response that points to where it is stored.
    if (response.redirect.empty() || (!off_the_hub && response.headers.contains("x-linked-etag"))) return response;
    request.url = response.redirect;
  }
  fail("the hub redirects in a circle");
}

Hub::Remote Hub::look_up(const std::string& url, const Progress& progress) const {
  Response response;
  retrying(
      [&] { response = request_with_redirects({.url = url, .tick = [&] { progress("Asking the hub", -1); }}, false); },
      0, progress);
  if (response.status == 404) return {};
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

void Hub::download(const Remote& remote, const fs::path& partial, std::FILE* file, const std::string& label,
                   const Progress& progress) const {
  auto have = static_cast<int64_t>(fs::file_size(partial));
  int64_t furthest = have;
  bool first = true;
  const auto restart = [&] {
    if (std::fflush(file) != 0) fail_with_errno(partial.native());
    fs::resize_file(partial, 0);
    have = 0;
  };
  const auto receive = [&](const Response& response, std::string_view bytes) {
    const bool ignores_ranges = first && response.status != 206;
    if (ignores_ranges) restart();
    first = false;
    if (remote.size >= 0 && have + std::ssize(bytes) > remote.size)
      fail("the hub sends more than the {} bytes that it announced", remote.size);
    if (std::fwrite(bytes.data(), 1, bytes.size(), file) != bytes.size()) fail_with_errno(partial.native());
    have += std::ssize(bytes);
    furthest = std::max(furthest, have);
  };
  const auto tick = [&] {
    progress("Downloading " + label,
             remote.size > 0 ? static_cast<double>(have) / static_cast<double>(remote.size) : -1);
  };
  const auto attempt = [&] {
    first = true;
    if (have > remote.size) restart();
    if (have != remote.size)
      request_with_redirects({.url = remote.url, .from = have, .receive = receive, .tick = tick}, true);
    if (have < remote.size) throw PassingFault("the connection failed: it closed before the file's end", true);
  };
  retrying(attempt, furthest, progress);
  if (std::fflush(file) != 0) fail_with_errno(partial.native());

  progress("Checking " + label, -1);
  if (!matches(partial, remote.hash)) {
    fs::remove(partial);
    fail("the download does not match its hash, and was deleted");
  }
}

/// The partial file is also the lock against other threads and programs that want the same file.
void Hub::store(const Remote& remote, const fs::path& blob, const fs::path& target, const Progress& progress) const {
  const std::string label = target.filename();
  const fs::path partial = blob.string() + ".partial";
  for (const fs::path& path : {blob, target}) fs::create_directories(path.parent_path());
  const std::shared_ptr<std::FILE> file(std::fopen(partial.c_str(), "ab"), [](std::FILE* opened) {
    return opened != nullptr && std::fclose(opened) == 0;
  });
  if (!file) fail_with_errno(partial.native());
  while (flock(fileno(file.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    progress("Waiting for another download of " + label, -1);
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }

  if (!fs::exists(target)) {
    const bool is_new = !fs::exists(blob);
    if (is_new) download(remote, partial, file.get(), label, progress);
    fs::remove(target);  // There may be a link here whose blob is gone.
    std::error_code no_link = std::make_error_code(std::errc::not_supported);
    if (symbolic_links) fs::create_symlink(blob.lexically_relative(target.parent_path()), target, no_link);
    if (no_link && !is_new) fs::copy_file(blob, partial, fs::copy_options::overwrite_existing);
    if (no_link || is_new) fs::rename(partial, no_link ? target : blob);
  }
  fs::remove(partial);
}

fs::path Hub::fetch(const std::string& name, const WantedFiles& wanted, const Progress& progress) const {
  if (const auto found = cache.find(name, wanted, !offline)) return *found;
  if (offline) fail("it is not in the cache, and HF_HUB_OFFLINE is set");
  const fs::path folder = cache.folder_of(name);
  std::string revision = "main";  // This becomes the first file's commit, so that all files are of one version.
  std::vector<std::string> absent;
  const auto get = [&](const std::string& file) -> std::optional<fs::path> {
    const Remote remote = look_up(fmt::format("{}/{}/resolve/{}/{}", endpoint, name, revision, file), progress);
    if (remote.hash.empty()) {
      absent.push_back(file);
      return std::nullopt;
    }
    if (revision == "main") revision = remote.commit;
    const fs::path target = folder / "snapshots" / revision / file;
    with_context(file, [&] { store(remote, folder / "blobs" / remote.hash, target, progress); });
    return target;
  };
  if (!wanted(get)) fail("the hub refused it (HTTP 404; it has no such model, or no {})", join(absent, ", "));

  const auto record = [](const fs::path& path, std::string_view text) {
    fs::create_directories(path.parent_path());
    write_file(path, text);
  };
  for (const std::string& file : absent) record(folder / ".no_exist" / revision / file, "");
  record(folder / "refs" / "main", revision);
  return folder / "snapshots" / revision;
}

}  // namespace posescope
