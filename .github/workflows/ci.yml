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
  nox:
    name: ${{ matrix.tasks }} (${{ matrix.os }}, Python ${{ matrix.python }})
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.12", "3.13"]
        tasks: [tests installed]
        include:
          - { os: ubuntu-latest, python: "3.11", tasks: lint types docs }
          - { os: ubuntu-latest, python: "3.11", tasks: slow integrations }
          - { os: ubuntu-latest, python: "3.11", tasks: oldest }
          - { os: ubuntu-latest, python: "3.13", tasks: newest }
    steps:
      - uses: actions/checkout@v4
        with:
          # Under a new scikit-learn, the tests of stored formats run earlier releases.
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - name: Install OpenMP, which LightGBM and XGBoost need
        if: runner.os == 'macOS'
        run: brew install libomp
      - run: python noxfile.py -s ${{ matrix.tasks }}
