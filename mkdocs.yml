# `make docs` copies the tracked files to build/manual, so that links to source files work too.
site_name: warpfold
docs_dir: build/manual
site_dir: build/site
use_directory_urls: false
exclude_docs: |
  !.ci
  !.github
not_in_nav: |
  /tests/
  /cli/
theme:
  name: readthedocs
  highlightjs: false
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - Start:
      - warpfold: README.md
      - docs/tutorial-python.md
      - docs/tutorial-c.md
      - docs/migrating.md
      - CHANGELOG.md
  - Operations:
      - docs/semantics.md
      - docs/norms.md
      - docs/losses.md
      - docs/selection.md
      - docs/sampling.md
      - docs/scans.md
      - docs/groups.md
      - docs/gradients.md
      - docs/exact.md
      - docs/folds.md
  - Interfaces:
      - docs/python.md
      - docs/pytorch.md
      - docs/jax.md
      - docs/c-api.md
      - docs/embedding.md
      - Rust: rust/README.md
      - docs/command.md
      - docs/distributed.md
      - docs/primitives.md
  - Reference:
      - C: docs/reference/c.md
      - Python: docs/reference/python.md
      - docs/dialect.md
      - docs/states.md
      - docs/backends.md
  - Speed:
      - docs/performance.md
      - docs/primitives-speed.md
      - bench/README.md
  - Inside:
      - docs/architecture.md
      - docs/skeletons.md
      - docs/gpu.md
      - docs/cpu.md
      - CONTRIBUTING.md
