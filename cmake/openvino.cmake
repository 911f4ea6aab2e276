# Takes OpenVINO's headers, and the libraries that its three devices need, from Intel's wheel.
if(NOT LINUX OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set(POSESCOPE_OPENVINO OFF CACHE BOOL "" FORCE)
  message(FATAL_ERROR "The OpenVINO lanes can be built only on Linux for x86-64.")
endif()

set(openvino_version 2026.5.1)
set(openvino_root ${PROJECT_BINARY_DIR}/openvino-${openvino_version})
set(openvino_libraries ${openvino_root}/openvino/libs)
set(openvino_licences ${openvino_root}/openvino-${openvino_version}.dist-info/licenses)
if(NOT EXISTS ${openvino_root})
  unpack_wheel(openvino==${openvino_version} edbdf0c106b3bd6c303efb890994cb3c9e5d603c0b694aa4b5e18f7205ac99e6
               ${openvino_root}.partial */licenses/* openvino/include/* */libs/cache.json */libopenvino.so.* */libopenvino_intel_*
               */libopenvino_onnx_* */libtbb.so.* */libtbbbind* */libtbbmalloc.so.* */libhwloc*)
  file(RENAME ${openvino_root}.partial ${openvino_root})
endif()

# OpenCV brings the system's older TBB under the same name. The program names OpenVINO's itself, so that this one loads.
file(GLOB linked ${openvino_libraries}/libopenvino.so.* ${openvino_libraries}/libtbb.so.*)
add_library(openvino INTERFACE IMPORTED)
target_include_directories(openvino INTERFACE ${openvino_root}/openvino/include)
target_link_libraries(openvino INTERFACE -Wl,--push-state,--no-as-needed ${linked} -Wl,--pop-state)
