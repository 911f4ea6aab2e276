// GNUstep asks for this header, which GCC's Objective-C runtime lacks.
#include <Block.h>
