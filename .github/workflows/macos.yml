name: macOS
on: [push, pull_request]
permissions:
  contents: read

jobs:
  apple-silicon:
    runs-on: macos-15
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: ./build.sh test
      # Hosted runners are virtual machines with no Neural Engine, but Core ML's compiler and CPU path are real there.
      - name: Core ML against the reference
        run: |
          build/release/posescope backends --verbose
          for model in blazepose tests/checkpoints/{simple,classic,plus}; do
            build/release/posescope validate --model "$model" --backend reference,coreml-cpu
          done
      - run: ./build.sh package
      - uses: actions/upload-artifact@v4
        with:
          name: posescope
          path: build/release/*.dmg
