name: Tests

on:
  push:
  pull_request:

permissions: {}

concurrency:
  group: tests-${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    name: ${{ matrix.session }} on Python ${{ matrix.python }}, ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest]
        session: [tests]
        python: ["3.11", "3.12", "3.13"]
        include:
          - { os: ubuntu-latest, session: slow, python: "3.12" }
          - { os: ubuntu-latest, session: lint, python: "3.12" }
          - { os: ubuntu-latest, session: typecheck, python: "3.12" }
          # This job has never been run, so its first failures may be those of the tests themselves.
          - { os: macos-latest, session: tests, python: "3.12" }
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          # The last is the default. The published table is tested on the first two.
          python-version: |
            3.11
            3.12
            ${{ matrix.python }}
      - if: matrix.session == 'slow'
        uses: temporalio/setup-temporal@v0
      - run: python -m pip install nox
      - run: nox -s "$SESSION"
        env:
          SESSION: ${{ matrix.session }}
