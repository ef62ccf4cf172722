#!/usr/bin/env bash
# Draws the manual's timelines from the runs that the tests recorded on a real GPU.
set -euo pipefail
cd "$(dirname "$0")/../../.."

draw() {
  local picture=$1 lab=$2 part=$3 answer
  for answer in starter solution; do
    # A starter has findings, which make the status 1.
    ./overlap explain "tests/labs/$lab/recorded/$answer/$part/0/run.trace" --phase learner \
      --svg "docs/concepts/pictures/$picture-$answer.svg" >/dev/null || (($? == 1))
  done
}

draw pipeline 01-simple-streams pipeline
draw carveout 03-carveout-ordering order
draw default-stream 06-default-stream streams
