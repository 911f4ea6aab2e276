#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

// A page is written once, and saved as HTML or as Markdown. All its texts are plain, whatever file they came from.
namespace posescope::app {

struct Page {
  enum class Tone { plain, good, doubtful, bad };

  struct Heading {
    std::string text;
    int level = 2;
  };
  struct Paragraph {
    std::string text;
    Tone tone = Tone::plain;  // A paragraph with a tone is a finding, and stands out.
    std::string link{};       // HTML leads from it to the picture with this anchor.
  };
  struct Table {
    std::vector<std::vector<std::string>> rows;  // The first row is the heading.
    std::vector<double> bars{};                  // HTML draws one of these beside each later row, the largest in full.
  };

  /// A value over the frames of a clip. Markdown has a line of small bars in its place.
  struct Curve {
    struct Point {
      int64_t frame;
      std::optional<double> value;
      bool marked = false;
    };
    std::string label, mark_label;
    std::vector<Point> points{};
    std::vector<std::pair<Point, std::string>> links{};  // Each leads to the picture with that anchor.
  };
  /// Markdown has only the caption, since forges show no picture that lies within the file.
  struct Picture {
    std::string anchor, caption;
    std::array<std::string, 2> halves;  // These name its left and its right.
    std::string jpeg;
  };
  struct Code {
    std::string text;
  };

  std::string title;
  std::vector<std::variant<Heading, Paragraph, Table, Curve, Picture, Code>> blocks{};

  void edit_texts(const std::function<void(std::string&)>& edit);
  std::string html() const;
  std::string markdown() const;
};

}  // namespace posescope::app
