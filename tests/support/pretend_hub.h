#pragma once

#include "base/digest.h"
#include "base/text.h"
#include "server.h"
#include "support.h"

namespace posescope::test {

/// A hub on loopback, with empty caches, that answers from `file_for(path in the repository)`. "" is no file.
class PretendHub {
 public:
  explicit PretendHub(const std::function<std::string(const std::string& path)>& file_for)
      : server_([this, file_for](const std::string& request, const Server::Send& send) {
          ++requests;
          const std::string url = split(request, ' ').at(1),
                            file = file_for(url.substr(url.find('/', url.find("/resolve/") + 9) + 1));
          send(fmt::format("HTTP/1.1 {} Is\r\nX-Repo-Commit: {}\r\nETag: \"{}\"\r\nContent-Length: {}\r\n\r\n{}",
                           file.empty() ? 404 : 200, std::string(40, 'c'), Digest(Digest::Kind::sha256).add(file).hex(),
                           file.size(), request.starts_with("GET") ? file : ""));
        }) {}

  std::atomic<int> requests = 0;
  Folder caches;

 private:
  Server server_;
  Variable endpoint_{"HF_ENDPOINT", server_.url()}, online_{"HF_HUB_OFFLINE", "0"},
      hub_{"HF_HUB_CACHE", caches / "hub"}, rtmlib_{"TORCH_HOME", caches / "rtmlib"};
};

/// A zip as MMDeploy's are, with one of the tiny networks in a dated folder.
inline std::string deployed_zip(const std::string& file) {
  const Folder folder;
  shell(folder,
        fmt::format("mkdir -p 2023/m __MACOSX && cp '{}' 2023/m/end2end.onnx && echo x > __MACOSX/._end2end.onnx && "
                    "python3 -m zipfile -c m.zip 2023 __MACOSX",
                    file));
  return contents(folder / "m.zip");
}

/// Serves tiny networks under RTMPose's and YOLOX's published paths.
inline std::string tiny_published(const std::string& path) {
  static const std::string pose = deployed_zip(network("simcc17")), detector = deployed_zip(network("deployed"));
  return path.find("rtmpose-") != std::string::npos ? pose : path.find("yolox_") != std::string::npos ? detector : "";
}

/// Serves networks that pass on the known picture under the same paths.
inline std::string known_published(const std::string& path) {
  static const std::string pose = deployed_zip(known_network("heatmaps.onnx")),
                           detector = deployed_zip(known_network("yolox.onnx"));
  return path.find("rtmpose-") != std::string::npos ? pose : path.find("yolox_") != std::string::npos ? detector : "";
}

}  // namespace posescope::test
