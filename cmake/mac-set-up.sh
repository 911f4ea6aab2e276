# shellcheck shell=bash
# build.sh's part for macOS, whose bash is 3.2. It reads `tests`, and adds to `options`.
refuse() { echo "build.sh needs $1" >&2 && exit 2; }
older_than() { [ "$(printf '%s\n' "$1" "$2" | sort -t. -k1,1n -k2,2n | sed -n 1p)" != "$2" ]; }

# Elsewhere Homebrew has no bottles, and would compile Qt and OpenCV for hours, if at all.
oldest=15
[ "$(uname -m)" = arm64 ] ||
  refuse "Apple silicon, and a terminal that doesn't run under Rosetta: Homebrew has no built packages for Intel"
system=$(sw_vers -productVersion)
! older_than "$system" $oldest || refuse "macOS $oldest or later: Homebrew has no built packages for $system"
sdk=$(xcrun --show-sdk-version) || refuse "Apple's command line tools: run xcode-select --install"
! older_than "$sdk" $oldest || refuse "the SDK of macOS $oldest or later, not $sdk: update Apple's command line tools"
command -v brew >/dev/null || refuse Homebrew

wanted=(cmake ninja pkgconf python qtbase opencv ffmpeg highway eigen cli11 nlohmann-json fmt flatbuffers protobuf openssl@3
  libarchive liblo libheif)
[ "${tests:?}" = OFF ] || wanted+=(googletest imagemagick poppler)
brew list --versions "${wanted[@]}" >/dev/null || brew install "${wanted[@]}"

# Homebrew won't replace a font that came from elsewhere, and the window can do without this one.
[ -f "$HOME/Library/Fonts/Inter-Regular.otf" ] || [ -f /Library/Fonts/Inter-Regular.otf ] ||
  brew install --cask font-inter || echo "Inter was not installed, so the window uses the system's typeface." >&2

# Homebrew builds its libraries for this major version, so the app can't run on an older one.
target=${system%%.*}.0
# Homebrew keeps libarchive apart, since macOS has its own, though with no headers.
options+=(-DCMAKE_OSX_DEPLOYMENT_TARGET="$target" -DCMAKE_PREFIX_PATH="$(brew --prefix);$(brew --prefix)/opt/libarchive")

# Homebrew's files keep their sources' dates, so an upgraded header can look older than what was built from it.
clean_after_an_upgrade() {
  local versions built_with=build/release/homebrew.txt
  versions=$(brew list --versions "${wanted[@]}" || true)
  [ ! -f $built_with ] || [ "$(cat $built_with)" = "$versions" ] || cmake --build --preset release --target clean
  echo "$versions" >$built_with
}

opens_window() {
  case ${1:-} in run | summary | bench | eval | validate | report | infer | diff | inspect | export | models | backends) return 1 ;; esac
  for argument; do
    case $argument in -h | --help | --version | --screenshot*) return 1 ;; esac
  done
}

# A program that a terminal starts asks for the camera in the terminal's name; one that `open` starts, in its own.
# That one starts in /, and `open` doesn't pass on its status, so an error is known by its message.
open_app() {
  local errors status=0
  errors=$(mktemp)
  open -n -W -a "$1" --stderr "$errors" --args --directory "$PWD" "${@:2}" || status=$?
  cat "$errors" >&2
  if grep '^posescope: ' "$errors" | grep -qv '^posescope: warning: '; then status=2; fi
  rm "$errors"
  return $status
}
