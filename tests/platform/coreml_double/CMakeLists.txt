# The real Objective-C++ sources, against a stand-in for Core ML. CMake wants one compiler for C++ and Objective-C++,
# and only Clang has blocks, so these few files have commands of their own.
find_program(CLANGXX clang++)
find_library(GNUSTEP_BASE gnustep-base)
find_library(BLOCKS_RUNTIME BlocksRuntime)
if(APPLE OR NOT CLANGXX OR NOT GNUSTEP_BASE OR NOT BLOCKS_RUNTIME)
  skip_suite(CoreMl "the Core ML double needs Clang and GNUstep on Linux")
  return()
endif()
set(OBJC_RUNTIME objc CACHE STRING "GCC's Objective-C runtime")
find_path(GNUSTEP_INCLUDE Foundation/Foundation.h PATHS /usr/include/GNUstep /usr/include/${CMAKE_LIBRARY_ARCHITECTURE}/GNUstep
          NO_CMAKE_FIND_ROOT_PATH REQUIRED)
execute_process(COMMAND /usr/bin/gcc -print-file-name=include OUTPUT_VARIABLE gcc_include OUTPUT_STRIP_TRAILING_WHITESPACE)

set(core ${PROJECT_SOURCE_DIR}/core)
set(flags -std=c++20 -O1 -fPIC -fblocks -fobjc-runtime=gcc -fconstant-string-class=NSConstantString -fobjc-exceptions
          -isystem ${CMAKE_CURRENT_SOURCE_DIR}/include -isystem ${GNUSTEP_INCLUDE} -idirafter ${gcc_include} -I${core}
          -I${PROJECT_SOURCE_DIR}/ui
          -isystem ${PROJECT_SOURCE_DIR}/tests/platform/apple/include
          -isystem ${opencv_include} -Wno-missing-field-initializers)
foreach(prefix IN LISTS CMAKE_PREFIX_PATH)
  list(APPEND flags -isystem ${prefix}/include)
endforeach()
string(JOIN "\n" listed ${flags})
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/flags.txt "${listed}\n") # for clang-tidy

foreach(source ${core}/apple/runtime.mm ${core}/apple/arrays.mm ${core}/apple/e5.mm
               arrays_api.mm public_api.mm private_api.mm)
  cmake_path(ABSOLUTE_PATH source)
  cmake_path(GET source STEM stem)
  set(warnings "")
  if(source MATCHES "/core/apple/")
    set(warnings -Wall -Wextra $<$<BOOL:${POSESCOPE_WERROR}>:-Werror>)
  endif()
  add_custom_command(
    OUTPUT ${stem}.o
    COMMAND ${CLANGXX} ${flags} ${warnings} -MD -MF ${stem}.d -c ${source} -o ${stem}.o
    DEPENDS ${source}
    DEPFILE ${stem}.d
    COMMAND_EXPAND_LISTS)
  list(APPEND objects ${CMAKE_CURRENT_BINARY_DIR}/${stem}.o)
endforeach()

# Compiled only: there is no AVFoundation to link, and no App Nap to observe.
foreach(source ${core}/media/mac/cameras.mm ${PROJECT_SOURCE_DIR}/ui/awake/mac/awake.mm)
  cmake_path(GET source STEM stem)
  add_custom_command(
    OUTPUT ${stem}.o
    COMMAND ${CLANGXX} ${flags} -Wall -Werror -MD -MF ${stem}.d -c ${source} -o ${stem}.o
    DEPENDS ${source}
    DEPFILE ${stem}.d)
  add_custom_target(mac_${stem} ALL DEPENDS ${stem}.o)
endforeach()

add_executable(coreml_tests coreml_test.cpp operations.cpp ${objects})
# These objects define all that the library `apple` does, so the linker takes nothing from that.
# The blocks runtime goes first: GNUstep has a _Block_copy of its own that doesn't copy these blocks.
target_link_libraries(coreml_tests PRIVATE test_support ${BLOCKS_RUNTIME} ${GNUSTEP_BASE} ${OBJC_RUNTIME})
target_link_options(coreml_tests PRIVATE LINKER:--allow-shlib-undefined)
add_suite(coreml_tests)
