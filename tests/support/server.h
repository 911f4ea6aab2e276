#pragma once

#include <atomic>
#include <functional>
#include <opencv2/core/mat.hpp>
#include <string>
#include <thread>

namespace posescope::test {

/// An HTTP server on loopback that takes one connection at a time.
class Server {
 public:
  /// False once the client has gone, or the server is ending.
  using Send = std::function<bool(std::string_view bytes)>;
  using Handler = std::function<void(const std::string& request, const Send& send)>;

  explicit Server(Handler handler);
  ~Server();

  std::string url() const { return "http://127.0.0.1:" + std::to_string(port_); }

 private:
  int socket_, port_;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

/// A socket bound to a free port on loopback, and that port.
std::pair<int, int> bind_loopback(int type);

/// Streams the pictures round and round at 30 a second, as a network camera does. It goes silent while `stalled`.
Server::Handler mjpeg_camera(const std::vector<cv::Mat>& pictures, const std::atomic<bool>& stalled);

}  // namespace posescope::test
