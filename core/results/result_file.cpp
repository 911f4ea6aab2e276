#include "results/result_file.h"

#include <algorithm>
#include <charconv>
#include <fstream>
#include <unistd.h>

#include "base/error.h"
#include "base/input_file.h"
#include "base/limits.h"
#include "base/text.h"
#include "results/formats/jsonl.h"
#include "results/packing.h"

namespace posescope {
namespace {

/// Our own lines begin with the frame's number and time, which spares parsing hours of them when the file opens.
std::optional<Frame> frame_at_the_start(std::string_view line) {
  constexpr std::string_view frame_key = "{\"frame\":", time_key = ",\"time\":";
  if (!line.starts_with(frame_key)) return std::nullopt;
  Frame frame{.index = -1};
  line.remove_prefix(std::from_chars(line.data() + frame_key.size(), line.data() + line.size(), frame.index).ptr -
                     line.data());
  if (frame.index < 0 || !line.starts_with(time_key)) return std::nullopt;
  line.remove_prefix(time_key.size());
  const std::optional<double> time = parse_number(line.substr(0, line.find(',')));
  if (!time || !std::isfinite(*time)) return std::nullopt;
  frame.time = *time;
  return frame;
}

std::unique_ptr<std::iostream> open_temporary_file() {
  std::string path = fs::temp_directory_path() / "posescope-XXXXXX";
  const int made = mkstemp(path.data());
  if (made < 0) fail_with_errno(path);
  auto file = std::make_unique<std::fstream>(path, std::ios::in | std::ios::out | std::ios::binary);
  close(made);
  fs::remove(path);
  return file;
}

/// A part can be switched on in the middle of a recording, after its header was written.
void notice_parts(std::string_view line, Header& header) {
  const Parts listed = header.parts();
  for (const auto& [name, part] : all_parts) {
    if (listed.*part || line.find(fmt::format("\"{}\":", name)) == std::string_view::npos) continue;
    for (LaneInfo& lane : header.lanes) lane.parts.*part = true;
  }
}

}  // namespace

ResultFile::ResultFile(std::unique_ptr<std::iostream> text, std::string name)
    : name_(std::move(name)), text_(std::move(text)) {
  std::string buffer(limits::header_bytes + 1, '\0');
  for (int64_t number = 1, offset = 0; text_->peek() != EOF; ++number) {
    text_->getline(buffer.data(), std::ssize(buffer));
    const int64_t taken = text_->gcount();
    if (text_->fail()) fail("{}: line {} is longer than the limit of {} MB", name_, number, limits::header_bytes >> 20);
    const bool ended = !text_->eof();
    const std::string_view line(buffer.data(), taken - (ended ? 1 : 0));
    const bool blank = line.find_first_not_of(" \t\r") == std::string_view::npos;
    cut_off_ = !ended && !blank && !header.lanes.empty() && !Json::accept(line);
    if (cut_off_) break;
    if (!blank) with_context(fmt::format("{}: line {}", name_, number), [&] { add_line(line, number, offset); });
    if (!lines_.empty()) notice_parts(line, header);
    offset += taken;
  }
  if (header.lanes.empty()) fail("{}: this is not a posescope result file", name_);

  std::ranges::stable_sort(lines_, {}, &Line::frame);  // A slow lane's lines come late in a recording.
  const auto out_of_time = [](const Line& a, const Line& b) { return a.frame != b.frame && !(a.time < b.time); };
  timed_ = std::ranges::adjacent_find(lines_, out_of_time) == lines_.end();
  if (header.source.fps == 0 && !lines_.empty() && !results(lines_[0].frame)[0].frame.file.empty())
    header.source.kind = SourceKind::pictures;
  header.source.frames = lines_.empty() ? 0 : lines_.back().frame + 1;
}

ResultFile::ResultFile(Header header)
    : header(std::move(header)), name_("the temporary results"), text_(open_temporary_file()), is_packed_(true) {}

ResultFile::~ResultFile() = default;

std::shared_ptr<ResultFile> ResultFile::open(const fs::path& path, const Warn& warn, double capture_rate) {
  require_readable(path);
  auto result_file =
      std::make_shared<ResultFile>(std::make_unique<std::fstream>(path, std::ios::in | std::ios::binary), path);
  if (fs::path& source = result_file->header.source.path; !source.empty())
    source = (fs::weakly_canonical(fs::absolute(path)).parent_path() / source).lexically_normal();
  if (capture_rate > 0) result_file->retime(capture_rate);
  if (result_file->cut_off_)
    warn(fmt::format("{} is cut short in mid-line, so it is not a whole result; {} frames could be read", path.string(),
                     result_file->frames().size()));
  else if (result_file->header.unfinished)
    warn(fmt::format("{} is unfinished: the job that wrote it was stopped, or is still going, after {} frames",
                     path.string(), result_file->frames().size()));
  result_file->header.unfinished |= result_file->cut_off_;
  return result_file;
}

void ResultFile::retime(double capture_rate) {
  SourceInfo& source = header.source;
  require_capture_rate_applies(source);
  std::vector<double> intervals;
  for (size_t i = 1; i < lines_.size(); ++i) {
    if (lines_[i].frame == lines_[i - 1].frame + 1) intervals.push_back(lines_[i].time - lines_[i - 1].time);
  }
  const double faster = capture_rate / steady_rate(std::move(intervals)).value_or(source.fps);
  for (Line& line : lines_) line.time /= faster;
  source.slow_motion = {source.slow_motion.factor * faster, SlowMotion::Origin::user};
  source.fps = capture_rate;
}

void ResultFile::put(const Result& result) {
  const std::string bytes = packed(result);
  const std::lock_guard lock(mutex_);
  text_->clear();
  const int64_t offset = text_->seekp(0, std::ios::end).tellp();
  if (!(*text_ << bytes << std::flush)) fail("the temporary folder {} is full", fs::temp_directory_path().string());
  const auto frame = std::ranges::lower_bound(lines_, result.frame.index, {}, &Line::frame);
  const size_t place = frame - lines_.begin() + result.lane;
  if (place >= lines_.size()) lines_.resize(place + 1);
  lines_[place] = {result.frame.index, result.frame.time, 0, offset, std::ssize(bytes)};
}

void ResultFile::add_line(std::string_view text, int64_t number, int64_t offset) {
  if (header.lanes.empty()) {
    header = parse_header(parse_json(text));
    return;
  }
  std::optional<Frame> frame = frame_at_the_start(text);
  if (!frame) frame = parse_result(parse_json(text), header).frame;
  lines_.push_back({frame->index, frame->time, number, offset, std::ssize(text)});
}

std::vector<ResultFile::Line>::const_iterator ResultFile::first_line_of(int64_t frame) const {
  const auto found = std::ranges::lower_bound(lines_, frame, {}, &Line::frame);
  return found != lines_.end() && found->frame == frame ? found : lines_.end();
}

std::vector<Result> ResultFile::results(int64_t frame) const {
  const std::lock_guard lock(mutex_);
  std::vector<Result> all;
  for (auto line = first_line_of(frame); line != lines_.end() && line->frame == frame; ++line) {
    std::string text(line->size, '\0');
    text_->clear();
    if (!text_->seekg(line->offset).read(text.data(), line->size))
      fail("{} was shortened while it was in use; open it again", name_);
    Result result = with_context(fmt::format("{}: line {}", name_, line->number), [&] {
      return is_packed_ ? unpacked(text, header) : parse_result(parse_json(text), header);
    });
    if (result.frame.index != frame) fail("{} changed while it was in use; open it again", name_);
    result.frame.time = line->time;
    while (all.size() < header.lanes.size()) all.push_back({result.frame, static_cast<int>(all.size())});
    all[result.lane] = std::move(result);
  }
  return all;
}

std::vector<int64_t> ResultFile::frames() const {
  const std::lock_guard lock(mutex_);
  std::vector<int64_t> numbers;
  for (const Line& line : lines_) {
    if (numbers.empty() || numbers.back() != line.frame) numbers.push_back(line.frame);
  }
  return numbers;
}

std::optional<double> ResultFile::time_of(int64_t frame) const {
  const std::lock_guard lock(mutex_);
  const auto line = first_line_of(frame);
  return timed_ && line != lines_.end() ? std::optional(line->time) : std::nullopt;
}

std::optional<int64_t> ResultFile::frame_at(double time) const {
  const std::lock_guard lock(mutex_);
  if (!timed_) return std::nullopt;
  const auto line = std::ranges::lower_bound(lines_, time - same_time, {}, &Line::time);
  return line != lines_.end() && line->time < time + same_time ? std::optional(line->frame) : std::nullopt;
}

}  // namespace posescope
