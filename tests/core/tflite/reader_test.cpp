#include "tflite/reader.h"

#include "models/files/cuts.h"
#include "models/files/settings.h"
#include "support.h"

namespace posescope::test {
namespace {

TEST(Tflite, NamesEveryUnsupportedOperatorAtOnce) {
  EXPECT_THAT(failure_of([] { read_tflite(known_network("movenet.tflite")); }),
              testing::AllOf(HasSubstr("ARG_MAX at nodes"), HasSubstr("GATHER_ND at nodes")));
}

TEST(Tflite, DamagedFilesAreRefusedOrImported) {
  Random random;
  int refused = 0;
  for (const char* name : {"movenet.tflite", "yolo.tflite"}) {
    const std::string whole = contents(known_network(name));
    EXPECT_FAILS(open_tflite(bytes_of_text(whole.substr(0, whole.size() / 2))), "truncated or damaged");
    for (int trial = 0; trial < 400; ++trial) {
      std::string bytes = whole;
      // The weights lie in the middle.
      const int64_t place = random.between(0, 3000);
      bytes[trial % 2 == 0 ? place : std::ssize(bytes) - 1 - place] ^= static_cast<char>(1 << random.between(0, 7));
      try {
        const auto file = open_tflite(bytes_of_text(bytes));
        const std::vector<std::string> heads = movenet_heads(*file);
        file->import_graph({{1, 64, 64, 3}, heads.empty() ? std::vector{file->outputs[0].name} : heads});
      } catch (const Error&) {
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, 50);
}

TEST(Tflite, ReadsTheMetadataOfOlderExportsToo) {
  const ModelSettings wanted{{"task", "pose"}, {"kpt_shape", "[17,3]"}, {"end2end", "False"}};
  EXPECT_EQ(appended_metadata("{'names': {0: 'person'}, 'task': 'pose', 'kpt_shape': [17, 3], 'end2end': False}"),
            wanted);
  EXPECT_EQ(appended_metadata("{'task':").at("task"), "");
}

}  // namespace
}  // namespace posescope::test
