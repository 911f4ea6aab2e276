#pragma once

#include "render/pages.h"

// This file paints the chart that `eval` saves.
namespace posescope {

struct ChartPoint {
  QString model, where;  // `where` is the backend, and whatever must be said beside its time.
  double ap, ms;
  bool simulated;  // A simulated lane's time means nothing.
};

/// Paints a numbered point for each lane, and the key to them.
PaintPage accuracy_chart(const std::vector<ChartPoint>& lanes, const QString& basis, const QString& origin);

}  // namespace posescope
