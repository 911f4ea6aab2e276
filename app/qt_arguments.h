#pragma once

#include <QLoggingCategory>
#include <array>

namespace posescope::app {

/// Holds the arguments that a Qt application starts from, and refers to while it lives. The platform is not chosen
/// through the environment, since other threads may be reading that.
class QtArguments {
 public:
  explicit QtArguments(bool offscreen) : count(offscreen ? 3 : 1) {
    /// Qt would warn about the desktop that isn't there.
    if (offscreen) QLoggingCategory::setFilterRules("default.warning=false");

    words_[count] = nullptr;
  }

  int count;
  char** words() { return const_cast<char**>(words_.data()); }

 private:
  std::array<const char*, 4> words_{"posescope", "-platform", "offscreen"};
};

}  // namespace posescope::app
