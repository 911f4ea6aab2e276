#include "console.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <system_error>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"

namespace posescope::app {
namespace {

CancelToken interrupt;
std::array<int, 2> interrupt_pipe{-1, -1};
std::atomic<bool> status_shown = false;

std::string on_one_line(std::string text) {
  while (text.ends_with('\n')) text.pop_back();
  return without_controls(text);
}

/// Any message may repeat an argument, whichever command or library words it.
std::string with_bare_urls(const std::string& line) {
  std::vector<std::string> words = split(line, ' ');
  for (std::string& word : words) {
    if (word.find(":/") == std::string::npos) continue;
    const size_t end = word.find_last_not_of(":;,.')") + 1;
    word = without_secrets(word.substr(0, end)) + word.substr(end);
  }
  return join(words, " ");
}

size_t width_of(const std::string& text) {
  return std::ranges::count_if(text, [](unsigned char c) { return (c & 0xc0) != 0x80; });
}

}  // namespace

void catch_interrupts() {
  if (interrupt_pipe[0] >= 0) return;
  if (pipe(interrupt_pipe.data()) != 0) fail("no pipe can be made");
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (signal == SIGHUP && std::signal(signal, SIG_IGN) == SIG_IGN) continue;  // Under nohup, a hang-up stays ignored.
    std::signal(signal, [](int caught) {
      interrupt.cancel();
      [[maybe_unused]] const ssize_t written = write(interrupt_pipe[1], "!", 1);
      if (caught != SIGHUP) std::signal(caught, SIG_DFL);  // A closing terminal and its shell send one each.
    });
  }
}

bool interrupted() { return interrupt.cancelled(); }
CancelToken interrupt_token() { return interrupt; }
int interrupt_descriptor() { return interrupt_pipe[0]; }

void say(const std::string& line) {
  clear_status();
  std::fputs((with_bare_urls(on_one_line(line)) + "\n").c_str(), stderr);
}

void warn(const std::string& message) { say("posescope: warning: " + message); }

void show_status(const std::string& line) {
  static const bool terminal = isatty(STDERR_FILENO) != 0;
  static double last = steady_seconds();
  if (steady_seconds() - last < (terminal ? 0.1 : 2)) return;
  last = steady_seconds();
  if (!terminal) return say(line);
  // Unlike fmt, fputs doesn't throw once the terminal has gone.
  std::fputs(("\r" + on_one_line(line) + "\033[K").c_str(), stderr);
  status_shown = true;
}

void clear_status() {
  if (status_shown.exchange(false)) std::fputs("\r\033[K", stderr);
}

void show_progress(const std::string& activity, double fraction) {
  if (interrupted()) throw Cancelled();
  show_status(fraction < 0 ? activity : fmt::format("{} {:.0f}%", activity, 100 * fraction));
}

void flush_output() {
  if (std::fflush(standard_output()) != 0) fail_with_errno("standard output");
}

void print_table(const Rows& rows) {
  clear_status();
  std::vector<size_t> widths(rows[0].size());
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i]));
  }
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i)
      print_out("| {}{} ", on_one_line(row[i]), std::string(widths[i] - width_of(row[i]), ' '));
    print_out("|\n");
    if (&row != rows.data()) continue;
    for (const size_t width : widths) print_out("|{}", std::string(width + 2, '-'));
    print_out("|\n");
  }
}

}  // namespace posescope::app
