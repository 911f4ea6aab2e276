#pragma once

#include <functional>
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
  };
  struct Table {
    std::vector<std::vector<std::string>> rows;  // The first row is the heading.
    std::vector<double> bars{};                  // HTML draws one of these beside each later row, the largest in full.
  };

  std::string title;
  std::vector<std::variant<Heading, Paragraph, Table>> blocks{};

  void edit_texts(const std::function<void(std::string&)>& edit);
  std::string html() const;
  std::string markdown() const;
};

}  // namespace posescope::app
