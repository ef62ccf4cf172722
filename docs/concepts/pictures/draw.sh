#!/usr/bin/env bash
# Draws the manual's timelines from the runs that the tests recorded on a real GPU.
set -euo pipefail
cd "$(dirname "$0")"
top=../../..

draw() {
  local picture=$1 lab=$2 run=$3 phase=${4-learner}
  # A finding makes the status 1.
  "$top/overlap" explain "$top/tests/labs/$lab/recorded/$run/0/run.trace" --phase "$phase" \
    --svg "$picture.svg" >/dev/null || (($? == 1))
}

draw pipeline-before 01-simple-streams solution/pipeline baseline
draw pipeline-after 01-simple-streams solution/pipeline
draw carveout-before 03-carveout-ordering starter/order
draw carveout-after 03-carveout-ordering solution/order
draw default-stream-before 06-default-stream starter/streams
draw default-stream-after 06-default-stream solution/streams
