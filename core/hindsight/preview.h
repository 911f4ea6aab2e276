#pragma once

#include "kinematics/signs.h"
#include "results/result.h"
#include "tracking/side_swap_filter.h"

namespace posescope {

/// Makes one lane's forward pass fit to be shown, while the later passes are still to come.
class Preview {
 public:
  /// With 0 `places`, there is room for everybody.
  explicit Preview(int places) : places_(places) {}

  void apply(Result& result);

 private:
  int places_;
  std::map<int, double> weights_;  // Each id's prominence, summed over the frames so far.
  SideSwapFilter sides_;
  SignFilter signs_;
};

}  // namespace posescope
