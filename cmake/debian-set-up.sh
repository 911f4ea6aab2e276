# shellcheck shell=bash
# build.sh's part for systems with apt-get. It reads `root`, `job` and `tests`.

# Qt 6.4 and CMake 3.25 came with glibc 2.36. Unlike a release's name, that also dates Mint, Pop!_OS and the like.
libc=$(getconf GNU_LIBC_VERSION)
if dpkg --compare-versions "${libc#glibc }" lt 2.36; then
  echo "build.sh needs Debian 12, Ubuntu 24.04 or later: this system's Qt and CMake are too old. Nothing was installed." >&2
  exit 2
fi

wanted=(g++ cmake ninja-build pkg-config python3-pip ca-certificates libopencv-{core,imgproc}-dev libhwy-dev
  nlohmann-json3-dev libfmt-dev libflatbuffers-dev flatbuffers-compiler libprotobuf-dev protobuf-compiler
  libcurl4-openssl-dev libssl-dev libarchive-dev)
if [ "${job:?}" = wheel ]; then
  "${root:?}/cmake/apt-install" "${wanted[@]}" python3-dev python3-venv
  return
fi

wanted+=(qt6-base-dev qt6-qpa-plugins qt6-wayland libgl-dev fonts-inter libopencv-{imgcodecs,videoio}-dev
  lib{avformat,avcodec,avfilter,avutil,swscale}-dev libcli11-dev liblo-dev libheif-dev libeigen3-dev)
[ "${tests:?}" = OFF ] || wanted+=(libgtest-dev libgmock-dev ffmpeg imagemagick poppler-utils locales clang gobjc++
  libgnustep-base-dev libblocksruntime-dev libblas-dev libheif-examples)
[ "$job" != package ] || wanted+=(dpkg-dev file)
"$root/cmake/apt-install" "${wanted[@]}"

# From 1.16 on, libheif's codecs are packages of their own, and Ubuntu leaves out the one for an iPhone's photos.
if dpkg --compare-versions "$(dpkg-query -W -f '${Version}' libheif-dev)" ge 1.16; then
  codecs=(libheif-plugin-libde265)
  [ "$tests" = OFF ] || codecs+=(libheif-plugin-x265)
  "$root/cmake/apt-install" "${codecs[@]}"
fi
