// The program, with the made-up models.
#include "command_line.h"
#include "made_up.h"

int main(int count, char** arguments) {
  posescope::test::add_made_up_models();
  return posescope::app::command_line(count, arguments);
}
