#pragma once

#include "render/curves.h"

namespace posescope {

/// Returns the place of a chart's row in the table, under its heading.
QRectF table_row(const QRectF& area, size_t chart);

/// Paints each curve's least, greatest and range, and before them its value in a frame if one is given. A path's table
/// ends with its time, distance and rise.
void paint_table(QPainter& painter, const QRectF& area, const Measurements& measurements, std::optional<int64_t> frame,
                 const ChartColours& colours);

}  // namespace posescope
