name: Wheels

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      # One wheel holds the engine for every system.
      - run: pip wheel --no-deps --wheel-dir dist .
      - uses: actions/upload-artifact@v7
        with:
          name: wheel
          path: dist/*.whl

  test:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, architecture: x64 }
          - { os: ubuntu-24.04-arm, architecture: arm64 }
          - { os: macos-latest, architecture: arm64 }
          - { os: macos-15-intel, architecture: x64 }
          - { os: windows-latest, architecture: x64 }
          - { os: windows-11-arm, architecture: x64 } # under emulation
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
          architecture: ${{ matrix.architecture }}
      - uses: actions/download-artifact@v8
        with:
          name: wheel
          path: dist
      - run: python tools/check_install.py "$PWD"/dist/*.whl
