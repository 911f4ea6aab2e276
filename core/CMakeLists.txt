# The installed library shows other programs nothing but its header.
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_OBJCXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})

posescope_layer(base GLOB *.cpp USES fmt::fmt nlohmann_json::nlohmann_json OpenSSL::Crypto Threads::Threads)
posescope_layer(tensor GLOB *.cpp USES base)
posescope_layer(graph GLOB *.cpp USES tensor)
posescope_layer(importer GLOB *.cpp USES graph)

# Apple's frameworks, or the reason why there are none.
if(APPLE)
  posescope_layer(apple GLOB *.mm USES tensor "-framework CoreML" "-framework CoreVideo" "-framework Foundation")
else()
  posescope_layer(apple GLOB runtime_absent.cpp USES tensor)
endif()

# Generated code suits only its generator's version. An upgraded program may well be older than the last build.
execute_process(COMMAND ${PROTOC} --version OUTPUT_VARIABLE protoc_version)
execute_process(COMMAND ${FLATC} --version OUTPUT_VARIABLE flatc_version)
file(CONFIGURE OUTPUT ${generated}/versions.txt CONTENT "${protoc_version}${flatc_version}")

function(protobuf_library name folder stem)
  add_custom_command(
    OUTPUT ${generated}/${stem}.pb.cc ${generated}/${stem}.pb.h
    COMMAND ${PROTOC} --cpp_out=${generated} -I${CMAKE_CURRENT_SOURCE_DIR}/${folder} ${stem}.proto
    DEPENDS ${folder}/${stem}.proto ${generated}/versions.txt)
  add_library(${name} STATIC ${generated}/${stem}.pb.cc)
  set_target_properties(${name} PROPERTIES UNITY_BUILD OFF) # the linter reads every unit
  target_include_directories(${name} SYSTEM PUBLIC ${generated})
  target_link_libraries(${name} PUBLIC PkgConfig::protobuf)
endfunction()
protobuf_library(mil_schema backends/coreml schema)
protobuf_library(onnx_schema onnx onnx)
posescope_layer(onnx GLOB */*.cpp USES importer onnx_schema)

add_custom_command(
  OUTPUT ${generated}/tflite_generated.h
  COMMAND ${FLATC} --cpp -o ${generated} ${CMAKE_CURRENT_SOURCE_DIR}/tflite/tflite.fbs
  DEPENDS tflite/tflite.fbs ${generated}/versions.txt)
posescope_layer(tflite GLOB *.cpp USES importer)
target_sources(tflite PRIVATE ${generated}/tflite_generated.h)
target_include_directories(tflite SYSTEM PRIVATE ${generated} ${FLATBUFFERS_INCLUDE})

# Compiling for another system needs these, and nothing else of the build.
add_custom_target(generated_headers DEPENDS ${generated}/schema.pb.h ${generated}/onnx.pb.h ${generated}/tflite_generated.h)

posescope_layer(backends GLOB *.cpp */*.cpp cpu/*/*.cpp USES graph apple mil_schema PkgConfig::highway)
# OpenVINO, or the reason why there is none.
if(POSESCOPE_OPENVINO)
  target_sources(backends PRIVATE backends/openvino/runtime/present.cpp)
  target_link_libraries(backends PRIVATE onnx openvino)
else()
  target_sources(backends PRIVATE backends/openvino/runtime/absent.cpp)
endif()
if(TARGET onnxruntime)
  target_sources(backends PRIVATE backends/onnxruntime/runtime/present.cpp)
  target_link_libraries(backends PRIVATE onnx onnxruntime)
else()
  target_sources(backends PRIVATE backends/onnxruntime/runtime/absent.cpp)
endif()
target_compile_options(backends PRIVATE -O3 -fopenmp-simd)
set_source_files_properties(backends/cpu/kernels/kernels.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON) # it includes itself
if(POSESCOPE_SANITIZE MATCHES undefined)
  # These checks would keep the kernels' tiles out of registers, and make them too slow to compile or to run.
  set_source_files_properties(backends/cpu/kernels/kernels.cpp PROPERTIES COMPILE_OPTIONS
                              "-fno-sanitize=null,alignment,pointer-overflow,object-size,signed-integer-overflow;-fno-sanitize-address-use-after-scope")
endif()
if(POSESCOPE_PLAIN_KERNELS)
  set_source_files_properties(backends/cpu/kernels/kernels.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
endif()
target_link_libraries(backends PUBLIC "$<$<PLATFORM_ID:Darwin>:-framework Accelerate>")

posescope_layer(pose GLOB *.cpp USES tensor opencv::core PkgConfig::highway)
set_source_files_properties(pose/sampling.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -ffp-contract=off)
posescope_layer(tracking GLOB *.cpp USES pose)
posescope_layer(frame GLOB *.cpp USES base opencv::core)
posescope_layer(kinematics GLOB *.cpp USES pose frame)

posescope_layer(hub GLOB *.cpp USES base CURL::libcurl LibArchive::LibArchive)
posescope_layer(models GLOB *.cpp */*.cpp USES tracking frame onnx tflite hub opencv::imgproc)
target_link_libraries(models PRIVATE backends) # Only the proof on the known picture needs them.
# The families' private functions have the same names, so they can't share a unit.
file(GLOB_RECURSE families CONFIGURE_DEPENDS models/*family.cpp)
set_source_files_properties(${families} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

posescope_layer(results GLOB result.cpp USES frame kinematics opencv::imgproc)
posescope_layer(inference GLOB *.cpp USES backends models results)
add_subdirectory(api)
if(NOT POSESCOPE_APP)
  return()
endif()

# The library needs only the results' types. The rest is an archive of its own, so that it stays out of the library.
file(GLOB sources CONFIGURE_DEPENDS results/*.cpp results/*/*.cpp)
list(FILTER sources EXCLUDE REGEX /result.cpp$)
add_library(formats STATIC ${sources})
target_link_libraries(formats PUBLIC results PkgConfig::liblo)
posescope_warnings(formats)

posescope_layer(media GLOB *.cpp USES frame opencv::videoio opencv::imgcodecs opencv::imgproc PkgConfig::ffmpeg
                PkgConfig::heif PkgConfig::highway)
set_source_files_properties(media/ten_bit.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(APPLE)
  target_sources(media PRIVATE media/mac/cameras.mm)
  target_link_libraries(media PUBLIC "-framework AVFoundation" "-framework CoreMedia" "-framework Foundation")
else()
  target_sources(media PRIVATE media/linux/cameras.cpp)
endif()

posescope_layer(fitting GLOB *.cpp USES kinematics)
target_link_libraries(fitting PRIVATE Eigen3::Eigen)
posescope_layer(hindsight GLOB *.cpp USES inference fitting formats media)
posescope_layer(offline GLOB *.cpp USES hindsight)
posescope_layer(live GLOB *.cpp USES offline)
posescope_layer(evaluation GLOB *.cpp USES inference formats)
