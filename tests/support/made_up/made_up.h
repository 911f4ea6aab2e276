#pragma once

namespace posescope::test {

/// Adds the detector "spots", and the models "stick" and "one-stage-stick", which have no heatmaps. To them, a square
/// of pure red, green or blue on black is a person, whose joints "top" and "bottom" lie (10, 20) pixels from its
/// "centre".
void add_made_up_models();

}  // namespace posescope::test
