name: Linux
on: [push, pull_request]
permissions:
  contents: read

jobs:
  ubuntu:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: ./build.sh test

  # The oldest system that builds the engine gives the wheel the oldest tag.
  wheel:
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: ./build.sh wheel
      - uses: actions/upload-artifact@v4
        with:
          name: posescope-wheel
          path: build/wheel/*.whl

  wheel-elsewhere:
    needs: wheel
    runs-on: ubuntu-24.04
    container: python:3.11-slim
    timeout-minutes: 10
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: posescope-wheel
      - run: pip install ./*.whl opencv-python-headless
      - run: python -c "import cv2, numpy, posescope; posescope.Tracker().picture(numpy.zeros((64, 64, 3), 'uint8'))"
