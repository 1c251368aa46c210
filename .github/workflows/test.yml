# The suite on Pulumi's official CLI, with its own Node language host. The sandbox uses the pulumi on PATH.
name: Test
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        node: [20, 24]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
      - uses: pulumi/actions@v6
        with:
          pulumi-version: latest
      - uses: mamba-org/setup-micromamba@v2
      - run: bash .ci/run
