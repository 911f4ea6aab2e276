name: macOS
on: [push, pull_request]
permissions:
  contents: read

jobs:
  apple-silicon:
    runs-on: macos-15
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - run: ./build.sh test
      - run: ./build.sh package
      - run: .ci/mac
        timeout-minutes: 30
      - run: python3 -m venv /tmp/python && /tmp/python/bin/pip install "$(./build.sh wheel | tail -n 1)"
      - run: /tmp/python/bin/python -c "import numpy, posescope; posescope.Tracker(backend='coreml-cpu').picture(numpy.zeros((64, 64, 3), 'uint8'))"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: posescope
          path: |
            build/release/*.dmg
            build/wheel/*.whl
            build/mac-report
