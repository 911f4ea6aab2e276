#pragma once

#include "base/json.h"
#include "report/page.h"

namespace posescope::app {

/// Lays out the figures that `report --json` saves. `baseline` is earlier ones, or null.
Page report_page(const OrderedJson& figures, const OrderedJson& baseline);

}  // namespace posescope::app
