"""`daskgrn infer` on many Slurm nodes, through dask-jobqueue. Run it again to resume.

    python deploy/slurm/many_nodes.py atlas.h5ad atlas.zarr --jobs 8

The store and the working folder must be on a disk that the nodes share.
"""

import argparse
import os

from dask_jobqueue import SLURMCluster
from distributed import Client

import daskgrn

# Dask serves a few pages even with no dashboard, and without TLS: keep them on each machine.
PAGES = "127.0.0.1:0"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data")
    parser.add_argument("store")
    parser.add_argument("--jobs", type=int, default=4, help="Slurm jobs, each with one worker")
    parser.add_argument("--cores", type=int, default=16, help="of each job")
    parser.add_argument("--memory", default="32GB", help="of each job")
    parser.add_argument("--minutes", type=int, default=240, help="each job's time limit")
    parser.add_argument("--partition")
    parser.add_argument("--account")
    parser.add_argument("--interface", help="the nodes' private network, such as ib0")
    args = parser.parse_args()

    # A worker retires before its job's time runs out, so that the cluster replaces it.
    lifetime = f"{args.minutes * 57}s"
    cluster = SLURMCluster(
        cores=args.cores,
        processes=1,
        memory=args.memory,
        walltime=str(args.minutes),
        queue=args.partition,
        account=args.account,
        interface=args.interface,
        security=True,  # throwaway certificates, in files that only you can read
        shared_temp_directory=os.getcwd(),
        scheduler_options={"dashboard": False, "dashboard_address": PAGES},
        worker_extra_args=["--no-dashboard", "--dashboard-address", PAGES, "--lifetime", lifetime],
    )
    with cluster, Client(cluster) as client:
        cluster.adapt(minimum_jobs=args.jobs, maximum_jobs=args.jobs)
        print(daskgrn.infer(args.data, args.store, client, progress=True).summary())


if __name__ == "__main__":
    main()
