# shellcheck shell=bash
# Names the labelled data, if it lies beside the project. Source it from the project's root.
if [ -z "${POSESCOPE_TEST_DATA:-}" ] && [ -d ../shared/data ]; then
  POSESCOPE_TEST_DATA=$(realpath ../shared/data)
  export POSESCOPE_TEST_DATA
fi
