#pragma once

#include "base/json.h"
#include "base/text.h"
#include "support.h"

namespace posescope::test {

/// Runs the real program from a shell, in a folder of its own.
class Command : public testing::Test {
 protected:
  /// Standard output, after expecting this exit status.
  std::string sh(const std::string& command, int status = 0) {
    last = shell(folder, "ff() { ffmpeg -v error -y \"$@\"; }; " + command);
    EXPECT_EQ(last.status, status) << command << "\n" << last.err;
    return last.out;
  }

  /// Expects exit status 2, and one line that holds `cause`.
  void refuses(const std::string& command, const std::string& cause) {
    sh(command, 2);
    EXPECT_THAT(last.err, HasSubstr(cause)) << command;
    std::vector<std::string> lines = split(last.err, '\n');
    // A run names its model first, and a slow machine has time to show progress.
    std::erase_if(lines, [](const std::string& line) {
      return line.empty() || line.starts_with("Running ") || line.starts_with("Trying ") ||
             line.starts_with("frame ") || line.starts_with("pass ") || line.ends_with('%');
    });
    EXPECT_EQ(lines.size(), 1) << last.err;
  }

  static std::vector<Json> lines_of(const std::string& text) {
    std::vector<Json> lines;
    for (const std::string& line : split(text, '\n')) {
      if (!line.empty()) lines.push_back(Json::parse(line));
    }
    return lines;
  }

  /// The header, then the frames.
  std::vector<Json> poses(const std::string& arguments) { return lines_of(sh("posescope run -o - " + arguments)); }

  /// Makes plain.png, with the woman of the demo clip alone in 480×640.
  void make_picture() {
    sh("ff -ss 3.3 -i \"$DEMO\" -frames:v 1 -vf crop=420:560:800:434,scale=480:640,setsar=1 plain.png");
  }

  /// Makes plain.mp4, with six frames of the same.
  void make_video() {
    sh("ff -ss 3.3 -i \"$DEMO\" -frames:v 6 -vf crop=420:560:800:434,scale=480:640,setsar=1 -crf 12 plain.mp4");
  }

  /// Copies the tiny networks that know the demo clip's man, and makes man.png, the square in which they know him.
  void make_known() {
    fs::copy(known_network(""), folder.path);
    sh("ff -i \"$DEMO\" -frames:v 1 -vf format=rgb24,crop=517:517:397:5,setsar=1 man.png");
  }

  /// Makes near.mkv, in which the man of the demo clip faces the camera.
  void make_near() {
    sh("ff -i \"$DEMO\" -vf 'select=between(n\\,61\\,68),setpts=N/30/TB,crop=400:500:450:0' -c:v ffv1 near.mkv");
  }

  Folder folder;
  Outcome last{};
};

}  // namespace posescope::test
