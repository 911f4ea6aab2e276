#pragma once

#include <iosfwd>
#include <mutex>

#include "base/callbacks.h"
#include "results/result.h"

namespace posescope {

/// A result file is a .jsonl, or a temporary file, of which only an index is in memory. A last line that was cut off is
/// ignored. Any thread may use it.
class ResultFile {
 public:
  ResultFile(std::unique_ptr<std::iostream> text, std::string name);
  /// Makes an empty one in the temporary folder, which is deleted with the object. It also keeps the crops.
  explicit ResultFile(Header header);
  ~ResultFile();

  /// Warns if the last line is cut off. With a capture rate, the times become real seconds at that rate.
  static std::shared_ptr<ResultFile> open(const fs::path& path, const Warn& warn, double capture_rate = 0);

  /// Adds a result to a temporary file, in the order of frames and lanes, or replaces the one that it has.
  void put(const Result& result);

  Header header;

  /// Returns what each lane made of this frame, with no picture. The list is empty if the file doesn't have the frame.
  std::vector<Result> results(int64_t frame) const;

  /// Returns the numbers of its frames, in order.
  std::vector<int64_t> frames() const;

  // Both give nothing unless the file has that frame, and its times increase.
  std::optional<double> time_of(int64_t frame) const;
  std::optional<int64_t> frame_at(double time) const;

 private:
  struct Line {
    int64_t frame;
    double time;
    int64_t number, offset, size;
  };

  void retime(double capture_rate);
  void add_line(std::string_view text, int64_t number, int64_t offset);
  std::vector<Line>::const_iterator first_line_of(int64_t frame) const;

  std::string name_;
  mutable std::mutex mutex_;
  std::unique_ptr<std::iostream> text_;
  std::vector<Line> lines_;  // The lines are sorted by frame.
  bool timed_ = true, cut_off_ = false, is_packed_ = false;
};

}  // namespace posescope
