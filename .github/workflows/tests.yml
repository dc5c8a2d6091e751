# The portable tests. Those that need GIMP, Krita, Chromium or ExifTool skip here; .ci/run has them all.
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
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    env:
      SOFTSHADOW_CACHE: ${{ github.workspace }}/.model_cache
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
