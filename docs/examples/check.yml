name: Check the labs
on: [push]
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - run: ./overlap check --all
