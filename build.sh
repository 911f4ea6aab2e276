#!/usr/bin/env bash
# Installs what is missing, fetches the default model and the demo clip, and builds.
#
#   ./build.sh              only that
#   ./build.sh run [ARGS]   then opens the window
#   ./build.sh test         then runs the tests
#   ./build.sh screenshots  then renews the screenshot references that no longer match
#   ./build.sh package      then makes a .deb, or on macOS a .dmg
#   ./build.sh wheel        instead makes the Python module's wheel, with its libraries inside, in build/wheel
#
# --openvino, before any of these, adds the lanes of Intel's OpenVINO (61 MB). They stay until --no-openvino.
set -euo pipefail
root=$(cd "$(dirname "$0")" && pwd)
options=()
case ${1:-} in
  --openvino) options+=(-DPOSESCOPE_OPENVINO=ON) && shift ;;
  --no-openvino) options+=(-DPOSESCOPE_OPENVINO=OFF) && shift ;;
esac
job=${1:-build}
case $job in
  test | screenshots) tests=ON ;;
  build | run | package | wheel) tests=${POSESCOPE_TESTS:-OFF} ;;
  *) sed -n '2,11s/^# \{0,1\}//p' "$0" >&2 && exit 2 ;;
esac

options+=(-DPOSESCOPE_TESTS="$tests" -DPOSESCOPE_WERROR="${POSESCOPE_WERROR:-OFF}")
# A package must run where ONNX Runtime is not installed.
if [ "$job" = package ]; then options+=(-DPOSESCOPE_ONNXRUNTIME=OFF); else options+=(-DPOSESCOPE_ONNXRUNTIME=ON); fi
if [ "$(uname)" = Darwin ]; then
  # shellcheck source=cmake/mac-set-up.sh
  . "$root/cmake/mac-set-up.sh"
elif command -v apt-get >/dev/null; then
  # shellcheck source=cmake/debian-set-up.sh
  . "$root/cmake/debian-set-up.sh"
else
  echo "build.sh installs packages only with apt-get or Homebrew; trying with what is here" >&2
fi
[ "$job" != wheel ] || exec "$root/cmake/make-wheel"

(
  cd "$root"
  cmake --preset release "${options[@]}"
  [ "$(uname)" != Darwin ] || clean_after_an_upgrade
  # Ninja's default of more jobs than cores can run a small machine out of memory.
  cmake --build --preset release --parallel "$(getconf _NPROCESSORS_ONLN)"
) >&2
built=$root/build/release

case $job in
  test) "$root/cmake/run-tests" "$built" ;;
  screenshots)
    for scale in 1 2; do
      POSESCOPE_RENEW_SCREENSHOTS=1 QT_SCALE_FACTOR=$scale "$built/ui_tests" --gtest_filter='Screenshot*'
    done
    echo "Look at each changed picture in tests/data/screenshots before you commit it."
    ;;
  package) cd "$built" && cpack ;;
  run)
    shift
    if [ "$(uname)" = Darwin ] && opens_window "$@"; then open_app "$built/posescope.app" "$@"; exit; fi
    if [ $# -gt 0 ] || [ -n "${DISPLAY:-}${WAYLAND_DISPLAY:-}" ]; then
      exec "$built/posescope" "$@"
    fi
    echo "There is no display, so the demo clip is processed without a window."
    "$built/posescope" run demo -o "$root/build/demo-poses.jsonl" -o "$root/build/demo-poses.mp4"
    echo "Wrote $root/build/demo-poses.jsonl and $root/build/demo-poses.mp4"
    ;;
esac
