"""Real parts on loopback: a Dask scheduler with worker processes, and SeaweedFS as S3.

The tests and benchmarks/faults.py start them, kill them and start them again.
"""

import json
import os
import secrets
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

HOST = "127.0.0.1"
_NO_DASHBOARD = ("--no-dashboard", "--dashboard-address", f"{HOST}:0")


def wait_until(condition, seconds=120, pause=0.02):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"{condition} stayed false for {seconds} s")
        time.sleep(pause)
    return result


def free_ports(count):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket()) for _ in range(count)]
        for held in sockets:
            held.bind((HOST, 0))
        return [held.getsockname()[1] for held in sockets]


class Service:
    """Processes that write to one log, and are all killed on leaving the `with`."""

    def __init__(self, folder):
        self.folder, self._processes = Path(folder), []
        self.folder.mkdir(parents=True, exist_ok=True)
        self.log = self.folder / "log"

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_):
        self.kill()

    def kill(self, *chosen):
        for process in chosen or self._processes:
            process.kill()
            process.wait()

    def _spawn(self, command, env=(), cwd=None):
        with self.log.open("ab") as log:
            process = subprocess.Popen(
                list(map(str, command)),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=cwd or self.folder,
                env=os.environ | dict(env),
            )
        self._processes.append(process)
        return process


class Dask(Service):
    """Started through Dask's own commands, as on a real cluster."""

    def __init__(self, folder, workers=2, env=(), protocol="tcp"):
        super().__init__(folder)
        self.file = self.folder / "scheduler.json"
        self._count, self._protocol = workers, protocol
        self._env = {"PYTHONPATH": str(Path(__file__).parents[1]), **dict(env)}

    def start(self):
        self.file.unlink(missing_ok=True)
        self.scheduler = self._spawn(self._command("scheduler", "--port", "0"), self._env)
        self.workers = [self.add_worker() for _ in range(self._count)]
        wait_until(lambda: self.file.exists() and self.file.read_text().endswith("}"))
        self.address = json.loads(self.file.read_text())["address"]

    def add_worker(self, *flags, threads=1, cwd=None):
        own = ("--no-nanny", "--nthreads", threads, "--local-directory", self.folder)
        return self._spawn(self._command("worker", *own, *flags), self._env, cwd)

    def _command(self, role, *flags):
        where = ("--host", HOST, "--protocol", self._protocol, "--scheduler-file", self.file)
        return [sys.executable, "-m", "dask", role, *where, *_NO_DASHBOARD, *flags]


class S3(Service):
    """It serves the bucket `runs`, and only to a client with its keys."""

    def __init__(self, folder):
        super().__init__(folder)
        self.key, self.secret = f"KEY{secrets.token_hex(6)}", f"{secrets.token_hex(8)}/+secret"
        self._ports = free_ports(8)
        self.endpoint = f"http://{HOST}:{self._ports[0]}"
        self.options = {"key": self.key, "secret": self.secret, "endpoint_url": self.endpoint}
        self.env = {
            "AWS_ACCESS_KEY_ID": self.key,
            "AWS_SECRET_ACCESS_KEY": self.secret,
            "AWS_EC2_METADATA_DISABLED": "true",
            "FSSPEC_S3_ENDPOINT_URL": self.endpoint,
        }

    def start(self):
        import s3fs

        parts = ("s3", "master", "volume", "filer")
        names = [f"{part}.port{kind}" for part in parts for kind in ("", ".grpc")]
        ports = [f"-{name}={port}" for name, port in zip(names, self._ports, strict=True)]
        flags = (
            f"-ip={HOST} -ip.bind={HOST} -dir=. -s3 -s3.port.iceberg=0 "
            "-master.telemetry=false -master.volumeSizeLimitMB=1024 -volume.max=20 "
            "-volume.minFreeSpace=0 -master.electionTimeout=1s -master.heartbeatInterval=100ms "
            "-filer.localSocket=filer.sock -s3.localSocket=s3.sock"
        )
        server = self._spawn(["weed", "server", *flags.split(), *ports], self.env)
        filesystem = s3fs.S3FileSystem(**self.options, use_listings_cache=False)

        def takes_writes():
            assert server.poll() is None, self.log.read_text()
            try:
                socket.create_connection((HOST, self._ports[0])).close()
                filesystem.makedirs("runs", exist_ok=True)
                filesystem.pipe_file("runs/ready", bytes(4096))
            except OSError:
                return False
            return True

        wait_until(takes_writes, pause=0.2)
