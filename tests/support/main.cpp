#include <gmock/gmock.h>

#include "base/mapped_file.h"
#include "media/libraries.h"

int main(int count, char** arguments) {
  posescope::allow_mapped_files();
  posescope::configure_media_libraries();
  testing::InitGoogleMock(&count, arguments);
  return RUN_ALL_TESTS();
}
