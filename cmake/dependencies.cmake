find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
find_package(CURL REQUIRED)
find_package(LibArchive REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
set(QT_NO_XCODE_MIN_VERSION_CHECK ON) # or Qt stops on a Mac that has the command line tools but not Xcode
find_package(Qt6 6.4 REQUIRED COMPONENTS Gui Widgets)
pkg_check_modules(highway REQUIRED IMPORTED_TARGET libhwy)
pkg_check_modules(protobuf REQUIRED IMPORTED_TARGET protobuf-lite)
pkg_check_modules(ffmpeg REQUIRED IMPORTED_TARGET libavformat libavcodec libavfilter libswscale libavutil)
pkg_check_modules(heif REQUIRED IMPORTED_TARGET libheif)
pkg_check_modules(liblo REQUIRED IMPORTED_TARGET liblo)
find_program(PROTOC protoc REQUIRED)
find_program(FLATC flatc REQUIRED)
find_path(FLATBUFFERS_INCLUDE flatbuffers/flatbuffers.h REQUIRED)

# Debian keeps OpenCV's CMake files in a package that brings every module, so find the four that are used. They must
# lie under the headers' own prefix, and are sought anew each time, since an upgrade moves them.
find_path(opencv_include opencv2/core.hpp PATH_SUFFIXES opencv5 opencv4 REQUIRED NO_CACHE)
foreach(module core imgproc imgcodecs videoio)
  find_library(opencv_${module} opencv_${module} PATHS ${opencv_include}/../..
               PATH_SUFFIXES lib/${CMAKE_LIBRARY_ARCHITECTURE} lib lib64 NO_DEFAULT_PATH REQUIRED NO_CACHE)
  add_library(opencv::${module} UNKNOWN IMPORTED)
  set_target_properties(opencv::${module} PROPERTIES IMPORTED_LOCATION ${opencv_${module}}
                                                     INTERFACE_INCLUDE_DIRECTORIES ${opencv_include})
endforeach()

# ONNX Runtime is optional. Its packages agree on the library's name, but not on where its headers lie.
if(POSESCOPE_ONNXRUNTIME)
  find_path(ONNXRUNTIME_INCLUDE onnxruntime_cxx_api.h PATH_SUFFIXES onnxruntime onnxruntime/core/session)
  find_library(ONNXRUNTIME_LIBRARY onnxruntime)
endif()
if(POSESCOPE_ONNXRUNTIME AND EXISTS "${ONNXRUNTIME_INCLUDE}" AND EXISTS "${ONNXRUNTIME_LIBRARY}")
  message(STATUS "Found ONNX Runtime: ${ONNXRUNTIME_LIBRARY}")
  add_library(onnxruntime SHARED IMPORTED)
  set_target_properties(onnxruntime PROPERTIES IMPORTED_LOCATION ${ONNXRUNTIME_LIBRARY}
                                               INTERFACE_INCLUDE_DIRECTORIES ${ONNXRUNTIME_INCLUDE})
  # conda-forge's build needs the newer C++ library that lies beside it, which only the loader finds.
  target_link_options(onnxruntime INTERFACE $<$<PLATFORM_ID:Linux>:LINKER:--allow-shlib-undefined>)
endif()
