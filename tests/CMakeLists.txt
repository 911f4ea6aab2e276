find_package(GTest REQUIRED)
find_package(Qt6 REQUIRED COMPONENTS Test)
if(NOT POSESCOPE_SANITIZE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O0") # the tests' own code only; it halves their build
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}) # beside the data

# Each test is listed by itself, so that one which is skipped shows as skipped.
include(GoogleTest)
function(add_suite program)
  gtest_discover_tests(${program} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 120 NO_PRETTY_VALUES ${ARGN})
endfunction()

function(skip_suite name reason)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "Skipped\n${reason}")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION Skipped)
endfunction()

add_library(test_support STATIC support/support.cpp support/server.cpp support/main.cpp)
set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON) # some programs have their own
target_include_directories(test_support PUBLIC support)
target_link_libraries(test_support PUBLIC live evaluation GTest::gmock)
target_compile_definitions(test_support PRIVATE PROGRAM="$<TARGET_FILE:posescope>" TESTS="${CMAKE_CURRENT_SOURCE_DIR}")

# On Linux, the tests' shell finds only what a Mac has.
if(NOT APPLE)
  set(mac_tools ${CMAKE_CURRENT_BINARY_DIR}/mac-tools)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS platform/apple/mac-tools.txt)
  file(STRINGS platform/apple/mac-tools.txt tools REGEX "^[a-z]")
  list(TRANSFORM tools REPLACE " .*" "")
  file(REMOVE_RECURSE ${mac_tools})
  file(MAKE_DIRECTORY ${mac_tools})
  foreach(tool IN LISTS tools)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/platform/apple/mac-tool ${mac_tools}/${tool} SYMBOLIC)
  endforeach()
endif()
target_compile_definitions(test_support PRIVATE MAC_TOOLS="${mac_tools}")

foreach(suite core app ui)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${suite}/*.cpp)
  add_executable(${suite}_tests ${sources})
  target_include_directories(${suite}_tests PRIVATE ${suite})
  target_link_libraries(${suite}_tests PRIVATE test_support)
  add_suite(${suite}_tests)
endforeach()
if(NOT APPLE)
  target_link_libraries(core_tests PRIVATE blas) # in Accelerate's place
endif()

add_library(made_up STATIC support/made_up/made_up.cpp)
target_include_directories(made_up INTERFACE support/made_up)
target_link_libraries(made_up PRIVATE models)
add_executable(posescope_made_up support/made_up/main.cpp)
target_link_libraries(posescope_made_up PRIVATE made_up commands)

add_dependencies(app_tests posescope posescope_made_up)
target_link_libraries(app_tests PRIVATE made_up)
target_link_libraries(ui_tests PRIVATE commands made_up Qt6::Test)
if(POSESCOPE_SANITIZE STREQUAL thread)
  set(INVOKE _ZN11QMetaObject16invokeMethodImplEP7QObjectPN9QtPrivate15QSlotObjectBaseEN2Qt14ConnectionTypeEPv)
  set(START _ZN11QThreadPool5startESt8functionIFvvEEi)
  set(END _ZN11QThreadPoolD1Ev)
  set(REPORT _ZN20QFutureInterfaceBase18reportResultsReadyEii)
  set(LET_GO _ZNK20QFutureInterfaceBase6derefTEv)
  foreach(call INVOKE START END REPORT LET_GO)
    target_compile_definitions(ui_tests PRIVATE WRAPPED_${call}="${${call}}")
    target_link_options(ui_tests PRIVATE -Wl,--wrap=${${call}})
  endforeach()
endif()

# Qt takes its scale at start-up, so the second scale needs a process of its own.
add_suite(ui_tests TEST_FILTER Screenshot* TEST_SUFFIX .2x PROPERTIES ENVIRONMENT QT_SCALE_FACTOR=2)

add_executable(window_benchmark benchmarks/window.cpp)
target_link_libraries(window_benchmark PRIVATE test_support window)

add_executable(peak_benchmark benchmarks/peak.cpp)
target_compile_options(peak_benchmark PRIVATE -O2)
target_link_libraries(peak_benchmark PRIVATE backends)

add_library(fuzz_targets OBJECT platform/fuzz/parsers.cpp)
target_link_libraries(fuzz_targets PUBLIC evaluation media)
target_compile_definitions(fuzz_targets PRIVATE TESTS="${CMAKE_CURRENT_SOURCE_DIR}")
if(POSESCOPE_SANITIZE MATCHES fuzzer)
  add_executable(fuzz_parsers)
  target_link_libraries(fuzz_parsers PRIVATE fuzz_targets -fsanitize=fuzzer)
endif()

# Builds one line against a layer, and expects the compiler to miss the header.
function(forbid layer header)
  set(name ${layer}_cannot_include_${header})
  string(MAKE_C_IDENTIFIER ${name} name)
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "#include \"${header}\"\n")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  set_target_properties(${name} PROPERTIES UNITY_BUILD OFF) # the linter reads every unit
  target_link_libraries(${name} PRIVATE ${layer})
  add_test(NAME Layers.${name} COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target ${name})
  set_tests_properties(Layers.${name} PROPERTIES PASS_REGULAR_EXPRESSION "${header}: No such file|'${header}' file not found"
                                                 RESOURCE_LOCK build)
endfunction()
forbid(models backends/backend.h)
forbid(backends models/model.h)
forbid(apple backends/backend.h)
forbid(onnx pose/pose.h)
forbid(hub models/model.h)
forbid(tracking models/model.h)
forbid(inference media/source.h)
forbid(offline live/session.h)
forbid(render inference/engine.h)

if(LINUX)
  add_library(pretend_v4l2 SHARED platform/camera/pretend_v4l2.cpp)
  target_link_libraries(pretend_v4l2 PRIVATE ${CMAKE_DL_LIBS})
  add_executable(camera_tests platform/camera/camera_test.cpp $<TARGET_OBJECTS:pretend_v4l2>)
  target_link_libraries(camera_tests PRIVATE test_support)
  target_compile_definitions(camera_tests PRIVATE PRETEND_V4L2="$<TARGET_FILE:pretend_v4l2>")
  add_dependencies(camera_tests posescope pretend_v4l2)
  add_suite(camera_tests)
else()
  skip_suite(Cameras "the pretend camera is a V4L2 device")
endif()

add_subdirectory(platform/coreml_double)
