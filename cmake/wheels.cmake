set(POSESCOPE_WHEELS ${PROJECT_SOURCE_DIR}/build/wheels CACHE PATH "Where the pinned wheels are kept")

# Unpacks the files that match the patterns from a wheel of PyPI, which is downloaded once, into `folder`.
function(unpack_wheel requirement pinned folder)
  string(REPLACE "==" "-" stem ${requirement})
  file(GLOB wheel ${POSESCOPE_WHEELS}/${stem}-*.whl)
  if(NOT wheel)
    message(STATUS "Downloading ${requirement}")
    find_program(Python_EXECUTABLE python3 REQUIRED) # pip names its own when it builds the module
    execute_process(
      COMMAND ${Python_EXECUTABLE} -m pip download --quiet --no-deps --only-binary=:all: --python-version 3.11
              --platform manylinux_2_28_x86_64 --dest ${POSESCOPE_WHEELS} ${requirement}
      COMMAND_ERROR_IS_FATAL ANY)
    file(GLOB wheel ${POSESCOPE_WHEELS}/${stem}-*.whl)
  endif()
  file(SHA256 ${wheel} found)
  if(NOT found STREQUAL pinned)
    message(FATAL_ERROR "${wheel} has SHA-256 ${found}, not the pinned ${pinned}. Delete it and try again.")
  endif()
  file(ARCHIVE_EXTRACT INPUT ${wheel} DESTINATION ${folder} PATTERNS ${ARGN})
endfunction()
