name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    name: ${{ matrix.job }}
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        job: [release, python, lint, benchmarks, clang, sanitize, thread, eigen5, libcxx, aarch64, arm32, mingw, workflow]
    steps:
      - uses: actions/checkout@v4
      - if: contains(fromJSON('["lint", "python", "eigen5", "workflow"]'), matrix.job)
        run: sh cmake/install-packages ca-certificates
      - if: contains(fromJSON('["lint", "python", "eigen5", "workflow"]'), matrix.job)
        uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      # The public data sets may not be redistributed, so the tests that need them are skipped.
      - run: bash .ci/run --without-data "$JOB"
        env:
          JOB: ${{ matrix.job }}
