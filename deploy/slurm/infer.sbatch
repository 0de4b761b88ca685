#!/bin/bash
# `daskgrn infer` on one node. Shortly before its time runs out the job requeues itself, and then
# resumes. The arguments are those of `daskgrn infer`, which must be on the PATH:
#
#   sbatch deploy/slurm/infer.sbatch atlas.h5ad -o atlas.zarr
#
#SBATCH --job-name=daskgrn
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=16
#SBATCH --mem=32G
#SBATCH --time=04:00:00
#SBATCH --requeue
#SBATCH --signal=B:USR1@120
#SBATCH --open-mode=append
#SBATCH --output=daskgrn-%j.log
set -eu

most_restarts=50
restarts=${SLURM_RESTART_COUNT:-0}
if ((restarts > most_restarts)); then
    echo "Stopped after $most_restarts restarts. Submit again, with a longer --time." >&2
    exit 1
fi

arguments=(--threads "${SLURM_CPUS_PER_TASK:-1}")
if ((${SLURM_MEM_PER_NODE:-0} > 0)); then
    arguments+=(--memory-limit "${SLURM_MEM_PER_NODE}MiB")
fi
for argument in "$@"; do
    # After a restart, --overwrite would throw away the job's own work.
    if [[ $argument != --overwrite ]] || ((restarts == 0)); then
        arguments+=("$argument")
    fi
done

# Slurm ends the job as it requeues it. If it refuses, the work goes on for the time that is left.
trap 'signalled=1; scontrol requeue "$SLURM_JOB_ID" || true' USR1

daskgrn infer "${arguments[@]}" &
child=$!
while true; do
    signalled=0 status=0
    wait "$child" || status=$?
    if ((!signalled)); then
        exit "$status"
    fi
done
