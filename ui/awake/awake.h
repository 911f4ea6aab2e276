#pragma once

#include <memory>

namespace posescope {

/// The system does as it was asked for as long as this is held.
using Wakefulness = std::shared_ptr<void>;

/// Asks for full speed while the window is covered. Only macOS would slow the program down, by App Nap.
[[nodiscard]] Wakefulness keep_program_awake();

/// Asks that the screen be neither dimmed nor locked.
[[nodiscard]] Wakefulness keep_screen_awake();

}  // namespace posescope
