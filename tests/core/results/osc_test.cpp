#include "results/formats/osc.h"

#include <sys/socket.h>
#include <unistd.h>

#include "server.h"
#include "support.h"

namespace posescope::test {
namespace {

TEST(Osc, CountsWhatWasLostAndFailsOnlyIfThatIsAll) {
  const auto [socket, port] = bind_loopback(SOCK_DGRAM);
  const Result small{.people = {{{.keypoints = std::vector<Keypoint>(17)}}}},
      past_a_datagram{.people = {{{.keypoints = std::vector<Keypoint>(9000)}}}};
  OscWriter writer(fmt::format("osc://127.0.0.1:{}", port), {});
  writer.write(past_a_datagram);
  EXPECT_FAILS(writer.finish(Ending::whole), "osc://127.0.0.1");
  writer.write(small);
  EXPECT_THAT(writer.finish(Ending::whole), HasSubstr("1 of 2 results could not be sent"));

  std::string packet(2048, '\0');
  for (const char* path : {"/posescope/frame", "/posescope/frame", "/posescope/person"}) {
    ASSERT_GT(recv(socket, packet.data(), packet.size(), 0), 0);
    EXPECT_THAT(packet, testing::StartsWith(path));
  }
  close(socket);
}

}  // namespace
}  // namespace posescope::test
