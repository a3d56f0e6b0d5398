name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    # Debian, for its chromium and user-mode-linux. The guest needs ptrace, and keeps its RAM in /dev/shm.
    container:
      image: python:3.12-bookworm
      options: --cap-add=SYS_PTRACE --security-opt=seccomp=unconfined --tmpfs=/dev/shm:exec,size=8g
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: make test-all

  portable:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: python -m pip install --editable ".[size,test]"
      - run: npm --prefix labextension test
      - run: python -m pytest --portable
