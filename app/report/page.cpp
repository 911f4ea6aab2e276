#include "report/page.h"

#include <QString>
#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "widgets/common/theme.h"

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
a { color: var(--bar); } pre { background: var(--panel); border-radius: 6px; padding: .8rem .9rem; overflow-x: auto; }
svg { width: 100%; display: block; margin-bottom: .6rem; } svg text { fill: var(--muted); font-size: 12px; } svg line { stroke: var(--line); }
svg path { fill: none; stroke: var(--bar); stroke-width: 1.5; stroke-linejoin: round; stroke-linecap: round; }
svg rect, svg text.mark { fill: var(--doubtful); } svg circle { fill: var(--bar); stroke: var(--panel); stroke-width: 2; }
figure { display: inline-block; vertical-align: top; width: max(calc(50% - 1rem), min(100%, 20rem)); margin: 0 .6rem .8rem 0; font-size: 13px; scroll-margin: 2rem; }
figure img { width: 100%; display: block; border-radius: 6px; } figure:target img { outline: 3px solid var(--bar); }
figure div { display: flex; color: var(--muted); } figure span { width: 50%; overflow-wrap: anywhere; }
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

double highest_of(const Page::Curve& curve) {
  double highest = 1;  // A smaller scale would make rounding look like a fault.
  for (const Page::Curve::Point& point : curve.points) {
    if (point.value && std::isfinite(*point.value)) highest = std::max(highest, *point.value);
  }
  return round_above(highest);
}

double share_of_width(const Page::Curve& curve, int64_t frame) {
  const int64_t first = curve.points.front().frame, last = curve.points.back().frame;
  return std::clamp(static_cast<double>(frame - first) / static_cast<double>(std::max<int64_t>(last - first, 1)), 0.0,
                    1.0);
}

std::string as_svg(const Page::Curve& curve) {
  constexpr double left = 44, right = 950, top = 28, bottom = 160;
  const double highest = highest_of(curve);
  const auto x_of = [&](int64_t frame) { return std::lerp(left, right, share_of_width(curve, frame)); };
  const auto y_of = [&](double value) { return std::lerp(bottom, top, std::fmin(value / highest, 1)); };
  const auto text = [](double x, double y, const char* anchor, const std::string& words, const char* kind = "") {
    return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}" class="{}">{}</text>)", x, y, anchor, kind,
                       as_html(words));
  };
  std::string svg = R"(<svg viewBox="0 0 960 192">)" + text(left, 14, "start", curve.label);
  for (const double value : {0.0, highest / 2, highest}) {
    svg += fmt::format(R"(<line x1="{0}" x2="{1}" y1="{2:.1f}" y2="{2:.1f}"/>)", left, right, y_of(value));
    svg += text(left - 8, y_of(value) + 4, "end", fmt::format("{:g}", value));
  }
  svg += text(left, bottom + 26, "start", fmt::format("frame {}", curve.points.front().frame));
  svg += text(right, bottom + 26, "end", fmt::format("frame {}", curve.points.back().frame));
  if (std::ranges::any_of(curve.points, &Page::Curve::Point::marked))
    svg += text(right, 14, "end", "■ " + curve.mark_label, "mark");
  std::string path;
  for (bool joined = false; const auto& [frame, value, marked] : curve.points) {
    if (marked) svg += fmt::format(R"(<rect x="{:.1f}" y="{}" width="4" height="6"/>)", x_of(frame) - 2, bottom + 4);
    if (value)
      path += fmt::format("{}{:.1f} {:.1f}{}", joined ? 'L' : 'M', x_of(frame), y_of(*value), joined ? "" : "h0");
    joined = value.has_value();
  }
  svg += fmt::format(R"(<path d="{}"/>)", path);
  for (const auto& [point, anchor] : curve.links) {
    svg += fmt::format(R"(<a href="#{}"><title>Frame {}</title><circle cx="{:.1f}" cy="{:.1f}" r="6"/></a>)", anchor,
                       point.frame, x_of(point.frame), y_of(point.value.value_or(0)));
  }
  return svg + "</svg>\n";
}

struct HtmlBlock {
  std::string operator()(const Page::Curve& curve) const { return as_svg(curve); }
  std::string operator()(const Page::Code& code) const {
    return "<pre>" + qt(code.text).toHtmlEscaped().toStdString() + "</pre>\n";
  }

  std::string operator()(const Page::Picture& picture) const {
    return fmt::format(
        "<figure id={0}><figcaption>{1}</figcaption><img alt=\"{1}\" src=\"data:image/jpeg;base64,{2}\">"
        "<div><span>{3}</span><span>{4}</span></div></figure>\n",
        picture.anchor, as_html(picture.caption), QByteArray::fromStdString(picture.jpeg).toBase64().toStdString(),
        as_html(picture.halves[0]), as_html(picture.halves[1]));
  }

  std::string operator()(const Page::Heading& heading) const {
    return fmt::format("<h{0}>{1}</h{0}>\n", heading.level, as_html(heading.text));
  }

  std::string operator()(const Page::Paragraph& paragraph) const {
    constexpr std::array classes{"", " class=good", " class=doubtful", " class=bad"};
    const std::string link =
        paragraph.link.empty() ? "" : fmt::format(" <a href=\"#{}\">See&nbsp;them</a>", paragraph.link);
    return fmt::format("<p{}>{}{}</p>\n", classes.at(static_cast<size_t>(paragraph.tone)), as_html(paragraph.text),
                       link);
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
  std::string operator()(const Page::Picture& picture) const { return "- " + as_markdown(picture.caption) + "\n\n"; }

  std::string operator()(const Page::Code& code) const {
    const std::string fence(std::ranges::count(code.text, '`') + 3, '`');
    return fmt::format("{0}python\n{1}\n{0}\n\n", fence, code.text);
  }

  std::string operator()(const Page::Curve& curve) const {
    constexpr std::array bars{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const double highest = highest_of(curve);
    std::vector<double> heights(std::min<size_t>(curve.points.size(), 60));
    for (const Page::Curve::Point& point : curve.points) {
      double& height =
          heights[std::lround(share_of_width(curve, point.frame) * static_cast<double>(heights.size() - 1))];
      height = std::max(height, std::fmin(point.value.value_or(0) / highest, 1));
    }
    std::string line;
    for (const double height : heights) line += bars.at(std::lround(height * (bars.size() - 1)));
    return fmt::format("{}, up to {:g}, from frame {} to {}: `{}`\n\n", curve.label, highest,
                       curve.points.front().frame, curve.points.back().frame, line);
  }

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
    if (auto* code = std::get_if<Code>(&block)) edit(code->text);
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
