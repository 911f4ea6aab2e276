#include <set>
#include <sys/socket.h>

#include "fixture.h"
#include "server.h"

namespace posescope::test {
namespace {

using SendingOsc = Window;

TEST_F(SendingOsc, SendsEachLanesResultsOverOsc) {
  const auto [socket, port] = bind_loopback(SOCK_DGRAM);
  start(portrait());
  pause_at(0);
  EXPECT_FAILS(window->osc().start("127.0.0.1"), "is like osc://");
  window->osc().start(fmt::format("127.0.0.1:{}", port));
  pause_at(3);
  std::set<std::pair<int, int>> heard;  // lanes and frames
  EXPECT_TRUE(until([&, from = socket] {
    std::string packet(2048, '\0');
    if (recv(from, packet.data(), packet.size(), MSG_DONTWAIT) > 0 && packet.starts_with("/posescope/frame"))
      heard.emplace(packet[31], packet[35]);
    return heard.contains({0, 3}) && heard.contains({1, 3});
  }));
  close(socket);
}

TEST_F(SendingOsc, OscGoesOnAfterAFailedSend) {
  const auto [socket, port] = bind_loopback(SOCK_DGRAM);
  start(portrait());
  pause_at(0);
  OscSender& sender = window->osc();
  QString message;
  QObject::connect(&sender, &OscSender::said, [&](const QString& said) { message = said; });
  sender.start(fmt::format("127.0.0.1:{}", port));
  const auto send_until = [&](size_t joints, const char* expected) {
    sender.post({.people = {{{.keypoints = std::vector<Keypoint>(joints)}}}}, 3);
    return eventually([&] {
      QApplication::processEvents();
      return message.contains(expected);
    });
  };
  EXPECT_TRUE(send_until(9000, "will keep trying")) << "no datagram holds so many joints";
  EXPECT_TRUE(sender.send->isChecked());
  EXPECT_TRUE(send_until(17, "Sending OSC again"));
  close(socket);
}

TEST_F(SendingOsc, SendsTheCorrectedPeople) {
  const auto [socket, port] = bind_loopback(SOCK_DGRAM);
  start(portrait(), {{"blazepose", "cpu"}});
  pause_at(0);
  analysed();
  window->document().correct({Correction::Kind::merge, 1, 7});
  ASSERT_TRUE(at(0));
  window->osc().start(fmt::format("127.0.0.1:{}", port));
  std::string packet(2048, '\0');
  ASSERT_TRUE(until([&, from = socket] {
    return recv(from, packet.data(), packet.size(), MSG_DONTWAIT) > 0 && packet.starts_with("/posescope/person");
  }));
  // The address takes 20 bytes and the 103 type tags 104. The lane and the id follow, as four bytes each.
  EXPECT_EQ(packet[20 + 104 + 7], 7);
  close(socket);
}

}  // namespace
}  // namespace posescope::test
