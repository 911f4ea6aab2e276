#pragma once

#include "offline/track_table.h"

namespace posescope {

/// Says what became of the work on a forward pass.
struct CarriedOver {
  std::map<int, int> heirs;  // Each id that is left has turned into this one.
  size_t misfits = 0;        // So many corrections were about somebody who has been dropped.
};

/// Makes the corrections of a forward pass again in the settled tracks of the same analysis, where they are still
/// needed.
CarriedOver carry_over(TrackTable forward, TrackTable& settled);

}  // namespace posescope
