name: Metal
on: [push, pull_request, workflow_dispatch]
permissions:
  contents: read

jobs:
  conformance:
    runs-on: macos-15
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: cmake -B build -DWARPFOLD_TESTS=OFF
      - run: cmake --build build -j 3 --target warpfold_cli example_metal
      - run: build/warpfold info
      - run: build/examples/backends/example_metal
        env:
          MTL_DEBUG_LAYER: 1
      - run: build/warpfold check --device metal
