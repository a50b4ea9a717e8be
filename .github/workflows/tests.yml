name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0 # The upgrade tests start from an earlier release.
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.15"
      - uses: actions/setup-node@v7
        with:
          node-version: "26"

      - if: runner.os != 'Windows'
        uses: mamba-org/setup-micromamba@v3
      - if: runner.os == 'Linux'
        name: Let the tests make namespaces
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - if: runner.os != 'Windows'
        name: Install the tools, test and lint
        run: PATH="$(dirname "$MAMBA_EXE"):$PATH" .ci/run

      - if: runner.os == 'Windows'
        name: Test
        shell: bash
        run: |
          python -m pip install ".[test]"
          python -m pytest
