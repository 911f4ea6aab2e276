#include "server.h"

#include <csignal>
#include <netinet/in.h>
#include <opencv2/imgcodecs.hpp>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/error.h"

namespace posescope::test {

std::pair<int, int> bind_loopback(int type) {
  const int descriptor = socket(AF_INET, type, 0);
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  socklen_t size = sizeof address;
  if (bind(descriptor, reinterpret_cast<sockaddr*>(&address), size) != 0) fail("no port is free on loopback");
  getsockname(descriptor, reinterpret_cast<sockaddr*>(&address), &size);
  return {descriptor, ntohs(address.sin_port)};
}

Server::Server(Handler handler) {
  std::signal(SIGPIPE, SIG_IGN);
  std::tie(socket_, port_) = bind_loopback(SOCK_STREAM);
  listen(socket_, 8);
  thread_ = std::thread([this, handler = std::move(handler)] {
    const auto ready = [&](int descriptor, short event) {
      pollfd watched{descriptor, event, 0};
      while (!stopping_ && poll(&watched, 1, 20) == 0) {
      }
      return !stopping_;
    };
    while (ready(socket_, POLLIN)) {
      const int client = accept(socket_, nullptr, nullptr);
      std::string request;
      for (char c = 0; !request.ends_with("\r\n\r\n") && ready(client, POLLIN) && read(client, &c, 1) == 1;)
        request += c;
      handler(request, [&](std::string_view bytes) {
        while (!bytes.empty() && ready(client, POLLOUT)) {
          const ssize_t sent = send(client, bytes.data(), bytes.size(), MSG_DONTWAIT);
          if (sent < 0 && errno != EAGAIN) return false;
          bytes.remove_prefix(std::max<ssize_t>(sent, 0));
        }
        return !stopping_;
      });
      close(client);
    }
  });
}

Server::~Server() {
  stopping_ = true;
  thread_.join();
  close(socket_);
}

Server::Handler mjpeg_camera(const std::vector<cv::Mat>& pictures, const std::atomic<bool>& stalled) {
  std::vector<std::string> parts;
  for (const cv::Mat& picture : pictures) {
    std::vector<uchar> jpeg;
    cv::imencode(".jpg", picture, jpeg, {cv::IMWRITE_JPEG_QUALITY, 80});
    parts.push_back(fmt::format("--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {}\r\n\r\n{}\r\n", jpeg.size(),
                                std::string(jpeg.begin(), jpeg.end())));
  }
  return [parts, &stalled](const std::string&, const Server::Send& send) {
    send("HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=frame\r\n\r\n");
    auto due = std::chrono::steady_clock::now();
    for (size_t i = 0; send(stalled ? "" : parts[i % parts.size()]); ++i)
      std::this_thread::sleep_until(due += std::chrono::microseconds(33'333));
  };
}

}  // namespace posescope::test
