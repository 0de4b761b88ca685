"""Start a one-node Slurm on loopback, and run this folder's two scripts on it.

    python -m deploy.slurm.rehearse

It needs the test extra, and Slurm on the PATH (Debian's slurmctld, slurmd and slurm-client). This
Slurm has no authentication: use a machine that has no other users.
"""

import getpass
import ipaddress
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

import daskgrn
from tests.resuming import contents, differences, receipts, redone, write_counts
from tests.services import Service, free_ports, wait_until

HERE = Path(__file__).resolve().parent
CONFIGURATION = """\
ClusterName=rehearsal
SlurmctldHost={name}({host})
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthType=auth/none
AuthInfo=cred_expire=5
CredType=cred/none
SlurmUser={user}
SlurmdUser={user}
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
ReturnToService=2
KillWait=5
NodeName={name} NodeAddr={host} CPUs=2 RealMemory=8000
PartitionName=all Nodes=ALL Default=YES State=UP
"""


class Slurm(Service):
    def start(self) -> None:
        name = socket.gethostname()
        # Slurm listens either on every address, or on that of the machine's name.
        if not ipaddress.ip_address(socket.gethostbyname(name)).is_loopback:
            sys.exit(f"{name} does not resolve to loopback, so Slurm would listen on the network.")
        settings = CONFIGURATION.format(
            name=name.partition(".")[0],
            host=socket.gethostbyname(name),
            ports=free_ports(2),
            user=getpass.getuser(),
            folder=self.folder,
        )
        (self.folder / "slurm.conf").write_text(settings)
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        self.env = {"SLURM_CONF": str(self.folder / "slurm.conf"), "PATH": path}
        daemons = [self._spawn([daemon, "-D"], self.env) for daemon in ("slurmctld", "slurmd")]

        def listening() -> list[str]:
            if any(daemon.poll() is not None for daemon in daemons):
                sys.exit(self.log.read_text())
            sockets = [s for d in daemons for s in psutil.Process(d.pid).net_connections()]
            return [s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN]

        wait_until(lambda: len(listening()) >= 2)
        assert all(ipaddress.ip_address(address).is_loopback for address in listening())
        wait_until(lambda: self("sinfo", "-h", "-o", "%T") == "idle", pause=0.2)

    def __call__(self, *command: object) -> str:
        return subprocess.run(
            list(map(str, command)),
            env=os.environ | self.env,
            cwd=self.folder,
            stdout=subprocess.PIPE,
            text=True,
            check=True,
            timeout=600,
        ).stdout.strip()

    def __exit__(self, *_: object) -> None:
        try:
            self("scancel", "--partition=all")
            wait_until(lambda: not self("squeue", "-h"), pause=0.2)
        finally:
            self.kill()

    def submit(self, *arguments: object) -> str:
        small = ("--cpus-per-task=1", "--mem=3G")
        return self("sbatch", "--parsable", *small, HERE / "infer.sbatch", *arguments)

    def processes_of(self, job: str) -> list[psutil.Process]:
        _, *rows = self("scontrol", "listpids", job).splitlines()
        return [psutil.Process(int(row.split()[0])) for row in rows]

    def outcome(self, job: str) -> dict[str, str]:
        wait_until(lambda: not self("squeue", "-h", "-j", job), 300, pause=0.2)
        fields = self("scontrol", "show", "job", job).split()
        return dict(field.split("=", 1) for field in fields if "=" in field)


def requeue_midway(slurm: Slurm, data: Path, store: Path) -> None:
    job = slurm.submit(data, "-o", store, "--overwrite")
    wait_until(lambda: any(block.startswith("bins/") for block in receipts(store)), pause=0.005)
    # Held still, it cannot finish before Slurm acts.
    (held,) = (
        process
        for process in slurm.processes_of(job)
        if {"infer", str(store)} <= set(process.cmdline())
    )
    held.suspend()
    before = receipts(store)
    assert daskgrn.status(store).state == "unfinished"
    slurm("scontrol", "update", f"JobId={job}", "TimeLimit=2")  # so that Slurm's warning is due
    outcome = slurm.outcome(job)
    assert (outcome["JobState"], outcome["Restarts"]) == ("COMPLETED", "1"), outcome
    assert redone(before, receipts(store)) == []
    print(f"infer.sbatch: requeued after {len(before)} of {len(receipts(store))} blocks; kept them")


def main() -> None:
    with tempfile.TemporaryDirectory() as name, Slurm(Path(name, "slurm")) as slurm:
        folder = Path(name)
        data = write_counts(folder / "counts.h5ad", 1500, 1500)
        daskgrn.infer(data, folder / "threads.zarr", progress=False)

        requeue_midway(slurm, data, folder / "one node.zarr")
        outcome = slurm.outcome(slurm.submit(folder / "absent.h5ad", "-o", folder / "none.zarr"))
        assert (outcome["JobState"], outcome["ExitCode"]) == ("FAILED", "2:0"), outcome
        print("infer.sbatch: a missing input fails the job")

        small = ["--jobs=2", "--cores=1", "--memory=3GB", "--interface=lo"]
        slurm(sys.executable, HERE / "many_nodes.py", data, folder / "many nodes.zarr", *small)
        for store in ("one node.zarr", "many nodes.zarr"):
            assert differences(contents(folder / store), contents(folder / "threads.zarr")) == []
            print(f"{store} is identical to a run on threads")


if __name__ == "__main__":
    main()
