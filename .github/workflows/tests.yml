# The portable tests. Those that need GIMP, Krita, Chromium or ExifTool skip here; .ci/run has them all.
name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  SOFTSHADOW_CACHE: ${{ github.workspace }}/.model_cache

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
      - uses: actions/cache@v4
        with:
          path: .model_cache/*.safetensors
          key: bases-${{ hashFiles('models/softshadow_models/bases.py') }}
      - name: Install what Qt needs
        if: runner.os == 'Linux'
        run: sudo .ci/install-packages
      - run: python -m pip install --editable ".[dev]"
      - run: python -m pytest

  # The README's first command, with the newest Python that each system can use.
  plain-install:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, python: "3.14" }
          - { os: windows-latest, python: "3.14" }
          - { os: macos-latest, python: "3.14" }
          - { os: macos-15-intel, python: "3.13" }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install .
      - run: softshadow remove docs/images/sample.jpg -o out.jpg
