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

Detection person_at(int id, Point at) {
  return {{.id = id,
           .box = {at, at + Point(20, 10)},
           .keypoints = std::vector<Keypoint>(17, {at, 0.75F}),
           .skeleton = usual_skeleton(17)}};
}

Result result_of(std::vector<Detection> people, int lane = 0) {
  return {.frame = {cv::Mat3b(100, 200)}, .lane = lane, .people = std::move(people)};
}

std::map<std::string, std::vector<float>> by_address(const std::vector<OscMessage>& messages) {
  std::map<std::string, std::vector<float>> values;
  for (const OscMessage& message : messages) EXPECT_TRUE(values.emplace(message.path, message.floats).second);
  return values;
}

TEST(OscJoints, AreSharesOfTheFrameAndFollowTheMirror) {
  using testing::ElementsAre, testing::FloatEq;
  const Result result = result_of({person_at(7, {49.5F, 19.5F}), person_at(9, {-30, 400})}, 1);
  auto plain = by_address(JointLayout().messages_of(result, false));
  EXPECT_THAT(plain["/posescope/lane2/person1/left_wrist"], ElementsAre(0.25F, FloatEq(0.2F), 0.75F));
  EXPECT_THAT(plain["/posescope/lane2/person2/nose"], ElementsAre(0, 1, 0.75F));
  EXPECT_EQ(plain["/posescope/lane2/person1/pose"].size(), 34);
  auto mirrored = by_address(JointLayout().messages_of(result, true));
  EXPECT_THAT(mirrored["/posescope/lane2/person1/left_wrist"], ElementsAre(0.75F, FloatEq(0.2F), 0.75F));
  EXPECT_THAT(mirrored["/posescope/lane2/person1/box"],
              testing::Pointwise(testing::FloatNear(1e-6F), {0.7F, 0.25F, 0.1F, 0.1F}));
}

TEST(OscJoints, PeopleKeepTheirPlaceAndANewcomerTakesTheFirstEmptyOne) {
  JointLayout layout;
  // Each person stands as many hundredths from the left as their id says.
  const auto places = [&](std::initializer_list<int> ids) {
    std::vector<Detection> people;
    for (const int id : ids) people.push_back(person_at(id, {2.0F * static_cast<float>(id) - 0.5F, 0}));
    auto values = by_address(layout.messages_of(result_of(people), false));
    std::vector<int64_t> found;
    for (std::string path;
         values.contains((path = fmt::format("/posescope/lane1/person{}/", found.size() + 1)) + "present");)
      found.push_back(values[path + "present"].at(0) == 1 ? std::lround(100 * values[path + "nose"].at(0)) : 0);
    return found;
  };
  using testing::ElementsAre;
  EXPECT_THAT(places({}), ElementsAre(0));
  EXPECT_THAT(places({4, 5}), ElementsAre(4, 5));
  EXPECT_THAT(places({5}), ElementsAre(0, 5));
  EXPECT_THAT(places({6, 5, 4}), ElementsAre(4, 5, 6));
  EXPECT_THAT(places({6, 30}), ElementsAre(30, 0, 6));
}

TEST(OscJoints, AFaceComesWholeInSmallDatagrams) {
  const auto [socket, port] = bind_loopback(SOCK_DGRAM);
  Result result = result_of({person_at(1, {5, 5})});
  result.people[0].face.resize(face_points);
  OscWriter(fmt::format("osc://127.0.0.1:{}/joints", port), {}).write(result);
  size_t points = 0;
  for (std::string heard; heard.find("/face/467") == std::string::npos;) {
    heard.assign(65536, '\0');
    heard.resize(recv(socket, heard.data(), heard.size(), 0));
    EXPECT_LE(heard.size(), 1400);
    for (size_t at = 0; (at = heard.find("/person1/face/", at + 1)) != std::string::npos;) ++points;
  }
  EXPECT_EQ(points, face_points + 1) << "one more says that it is present";
  close(socket);
}

}  // namespace
}  // namespace posescope::test
