name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  make:
    name: make ${{ matrix.target }} (${{ matrix.kubernetes }})
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - {target: lint, kubernetes: "1.34"}
          - {target: test, kubernetes: "1.34"}
          - {target: test, kubernetes: "1.33"}
          - {target: test-spark, kubernetes: "1.34"}
    env:
      KYARN_ROUTE: kind
      KYARN_KUBERNETES: ${{ matrix.kubernetes }}
      KYARN_CHROMIUM: /usr/bin/google-chrome
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-java@v5
        with: {distribution: temurin, java-version: "17"}
      - run: rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt && rustup default 1.95
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/kyarn
            ~/.cargo/registry
            target
          key: ${{ matrix.target }}-${{ matrix.kubernetes }}-${{ hashFiles('Cargo.lock', 'scripts/lib/tools.sh') }}
      - run: make ${{ matrix.target }}
