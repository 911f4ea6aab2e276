#include "report/page.h"

#include <QString>
#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"

namespace posescope::app {
namespace {

constexpr const char* page_style = R"(
:root { color-scheme: light dark; --text: #1b2130; --muted: #5d6678; --line: #dde1e8; --panel: #f4f6f9; --bar: #4f74e8;
  --good: #15803d; --doubtful: #b45309; --bad: #c81e42; }
@media (prefers-color-scheme: dark) { :root { --text: #e6e9f0; --muted: #98a1b3; --line: #2a3140; --panel: #181c26;
  --bar: #7b9bff; --good: #4ade80; --doubtful: #fbbf24; --bad: #fb7185; } body { background: #0f1118; } }
body { font: 15px/1.5 Inter, system-ui, sans-serif; color: var(--text); max-width: 62rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.6rem; overflow-wrap: anywhere; } h2 { font-size: 1.2rem; margin-top: 2.2rem; }
h3 { font-size: 1rem; margin-top: 1.6rem; overflow-wrap: anywhere; }
p { color: var(--muted); overflow-wrap: anywhere; }
p[class] { color: var(--text); background: var(--panel); border-left: 4px solid; border-radius: 6px; padding: .6rem .9rem; margin: .5rem 0; }
p.good { border-color: var(--good); } p.doubtful { border-color: var(--doubtful); } p.bad { border-color: var(--bad); }
.table { overflow-x: auto; margin: .8rem 0; }
table { border-collapse: collapse; width: 100%; font-size: 14px; font-variant-numeric: tabular-nums; }
th, td { text-align: right; padding: .3rem .6rem; border-bottom: 1px solid var(--line); }
th { color: var(--muted); font-weight: 500; }
th:first-child, td:first-child { text-align: left; overflow-wrap: anywhere; min-width: 12rem; }
td.bar { width: 9rem; } td.bar div { height: .6rem; border-radius: 2px; background: var(--bar); }
)";

/// Qt also replaces whatever is not UTF-8.
QString as_line(const std::string& text) { return QString::fromStdString(text).simplified(); }

std::string as_html(const std::string& text) { return as_line(text).toHtmlEscaped().toStdString(); }

/// A word that Markdown or a forge could take for markup, a link or a mention becomes code.
std::string as_markdown(const std::string& text, bool in_table = false) {
  std::vector<std::string> words = split(as_line(text).toStdString(), ' ');
  for (std::string& word : words) {
    const size_t end = word.find_last_not_of(".,;:") + 1;
    std::string name = word.substr(0, end);
    const bool opens_a_block = &word == words.data() && !in_table && name.find_first_not_of("+-=") == std::string::npos;
    if (name.empty() ||
        (name.find_first_of("\\`*_[]<>|&~#@!$/:") == std::string::npos && !name.starts_with("www.") && !opens_a_block))
      continue;
    const std::string fence(std::ranges::count(name, '`') + 1, '`'), gap = fence.size() > 1 ? " " : "";
    // In a table, a bar ends the cell even within code.
    if (in_table) name = join(split(name, '|'), "\\|");
    word = fence + gap + name + gap + fence + word.substr(end);
  }
  return join(words, " ");
}

struct HtmlBlock {
  std::string operator()(const Page::Heading& heading) const {
    return fmt::format("<h{0}>{1}</h{0}>\n", heading.level, as_html(heading.text));
  }

  std::string operator()(const Page::Paragraph& paragraph) const {
    constexpr std::array classes{"", " class=good", " class=doubtful", " class=bad"};
    return fmt::format("<p{}>{}</p>\n", classes.at(static_cast<size_t>(paragraph.tone)), as_html(paragraph.text));
  }

  std::string operator()(const Page::Table& table) const {
    double longest = 0;
    for (const double bar : table.bars) longest = std::isfinite(bar) ? std::max(longest, bar) : longest;
    std::string html = "<div class=table><table>\n";
    for (size_t row = 0; row < table.rows.size(); ++row) {
      html += "<tr>";
      for (const std::string& cell : table.rows[row])
        html += fmt::format("<{0}>{1}</{0}>", row == 0 ? "th" : "td", as_html(cell));
      if (!table.bars.empty() && row == 0) html += "<th></th>";
      if (!table.bars.empty() && row > 0) {
        html += fmt::format("<td class=bar><div style=\"width:{:.1f}%\"></div></td>",
                            100 * std::fmin(table.bars.at(row - 1) / longest, 1));
      }
      html += "</tr>\n";
    }
    return html + "</table></div>\n";
  }
};

struct MarkdownBlock {
  std::string operator()(const Page::Heading& heading) const {
    return fmt::format("{} {}\n\n", std::string(heading.level, '#'), as_markdown(heading.text));
  }

  std::string operator()(const Page::Paragraph& paragraph) const {
    constexpr std::array marks{"", "✅ ", "⚠️ ", "❌ "};
    return marks.at(static_cast<size_t>(paragraph.tone)) + as_markdown(paragraph.text) + "\n\n";
  }

  std::string operator()(const Page::Table& table) const {
    std::string text;
    for (const std::vector<std::string>& row : table.rows) {
      for (const std::string& cell : row) text += "| " + as_markdown(cell, true) + " ";
      text += "|\n";
      if (&row != table.rows.data()) continue;
      for (size_t column = 0; column < row.size(); ++column) text += column == 0 ? "|---" : "|--:";
      text += "|\n";
    }
    return text + "\n";
  }
};

}  // namespace

void Page::edit_texts(const std::function<void(std::string&)>& edit) {
  for (auto& block : blocks) {
    if (auto* heading = std::get_if<Heading>(&block)) edit(heading->text);
    if (auto* paragraph = std::get_if<Paragraph>(&block)) edit(paragraph->text);
    if (auto* table = std::get_if<Table>(&block)) {
      for (std::vector<std::string>& row : table->rows) std::ranges::for_each(row, edit);
    }
  }
}

std::string Page::html() const {
  std::string text = fmt::format(
      "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
      "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
      "<title>{0}</title>\n<style>{1}</style>\n<h1>{0}</h1>\n",
      as_html(title), page_style);
  for (const auto& block : blocks) text += std::visit(HtmlBlock(), block);
  return text + "</html>\n";
}

std::string Page::markdown() const {
  std::string text = MarkdownBlock()(Heading{title, 1});
  for (const auto& block : blocks) text += std::visit(MarkdownBlock(), block);
  text.pop_back();
  return text;
}

}  // namespace posescope::app
