name: Windows
on: [push, pull_request, workflow_dispatch]
permissions:
  contents: read

# .ci/checks/windows covers mingw-w64, under wine. This is Visual Studio's clang-cl, on Windows.
jobs:
  clang-cl:
    runs-on: windows-2022
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: cmake -B build -T ClangCL
      - run: cmake --build build --config Release -j 4
      - run: ctest --test-dir build -C Release --output-on-failure
      - run: CMAKE_ARGS="-T ClangCL" pip install .
      - run: python examples/bundle/logits.py cli/demo/logits.npy > wanted
      - run: build/examples/Release/example_logits cli/demo/logits.npy | diff wanted -
      - run: cargo test --manifest-path rust/Cargo.toml
