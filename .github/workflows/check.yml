name: Test and package

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          # .ci/install has cargo clone this checkout.
          fetch-depth: 0
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: rustup toolchain install 1.95 --profile minimal --component clippy && rustup default 1.95
      - run: cargo clippy --package notedock --all-targets --locked -- -D warnings
      - run: cargo test --workspace --locked
      - name: Make the packages, and try each
        run: python host/packaging/dist.py --compiler "target/debug/notedock${{ runner.os == 'Windows' && '.exe' || '' }}"
      # They stay with the run. Nothing is published.
      - uses: actions/upload-artifact@v7
        with:
          name: notedock-${{ runner.os }}
          path: target/packaging/packages
          retention-days: 7
      - if: runner.os == 'Linux'
        run: bash .ci/install

  audit:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
      - run: bash .ci/audit
