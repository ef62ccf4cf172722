#!/usr/bin/env bash
#SBATCH --job-name=overlap-grade
#SBATCH --cpus-per-task=2
#SBATCH --time=30
# Submit from the top of the course, with the arguments of `overlap grade`. As an array from 0,
# each task grades its share. As a plain job, it merges the shares.
if [[ -n ${SLURM_ARRAY_TASK_ID-} ]]; then
  exec ./overlap grade "$@" --shard "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT"
fi
exec ./overlap grade "$@"
