#pragma once

#include "kinematics/path.h"
#include "kinematics/range_of_motion.h"
#include "render/painter.h"

namespace posescope {

struct CurvePoint {
  int64_t frame;
  double time, value;
};

/// A curve is one number over time, in the frames that have it.
struct Curve {
  Side side = Side::middle;
  std::vector<CurvePoint> points{};
  Extent extent{};  // This covers only the period that is measured.
  bool oblique = false;
  double seen = 1;  // An angle is seen in this share of that period.

  /// Returns NaN for a frame that the curve lacks.
  double at(int64_t frame) const;
};

/// A chart holds a left and a right curve, or a single one.
struct Chart {
  QString title, unit;
  int decimals = 1;
  double least_range = 10;  // A chart spans at least this much, which keeps jitter from filling it.
  std::vector<Curve> curves{};

  bool is_oblique() const { return std::ranges::any_of(curves, &Curve::oblique); }
  /// Returns a text like "left seen 62% of the time", or "" if each curve is seen always or never.
  QString gaps() const;
  /// Returns that, and whether it is seen obliquely.
  QString caveats() const;
  /// Returns a text like "92.5", or a dash for NaN.
  QString text(double value) const;
};

/// Holds what the window, the figure and the video show of one person: the charts of their angles, or those of the
/// overlay's trail.
struct Measurements {
  /// The curves cover all the samples. `range` and the other figures are of the period.
  Measurements(std::span<const Sample> samples, Period period, const RangeOfMotion& range, const Ruler& ruler,
               const Overlay& overlay);

  std::vector<Chart> charts;
  Repetitions repetitions;
  std::vector<Jump> jumps;
  AngleKind kind;
  QString counts;
  bool of_a_path;
  std::optional<Travel> travel;
  QString note;  // This says how to read the numbers.

  bool has_oblique() const { return std::ranges::any_of(charts, &Chart::is_oblique); }
  /// Returns the place of the chosen chart, or else of the one that matters most.
  size_t place_of(std::optional<size_t> chosen) const;
};

const char* where_measured(AngleKind kind);
QString angles_note(AngleKind kind, bool flexion);
inline const QString oblique_note = "An angle that is seen obliquely is rough. Don't set its left against its right.";

/// Returns "left knee" for "left_knee".
inline QString in_words(const std::string& name) { return qt(name).replace('_', ' '); }

/// Returns a text like "15%". Only all of something is 100%, and only none of it 0%.
QString share_text(double share);

/// Returns a text like "3 repetitions of the left knee, and 1 unfinished, at 24 a minute".
QString describe_counts(const RangeOfMotion& range);

}  // namespace posescope
