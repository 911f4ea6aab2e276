#pragma once

#include "render/pages.h"

// The pictures that `eval` saves.
namespace posescope {

struct ChartPoint {
  QString model, where;  // `where` is the backend, and whatever must be said beside its time
  double ap, ms;
  bool simulated;  // so its time means nothing
};

/// A numbered point for each lane, and the key to them.
PaintPage accuracy_chart(const std::vector<ChartPoint>& lanes, const QString& basis, const QString& origin);

}  // namespace posescope
