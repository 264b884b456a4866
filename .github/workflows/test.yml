name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  make:
    runs-on: ubuntu-24.04
    # Some tests make namespaces, containers and small file systems of their own.
    container: {image: "debian:12", options: --privileged --init}
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        include:
          - {target: test, python: "3.11"}
          - {target: test-frameworks, python: "3.11"}
          - {target: lint-console, python: "3.11"}
          - {target: test-wheel, python: "3.11"}
          - {target: test-wheel, python: "3.14"}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: .ci/packages
      - run: make ${{ matrix.target }}
