"""Real processes on loopback."""

import itertools
import os
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from prometheus_client.parser import text_string_to_metric_families

from tests.support.needs import missing, program

TRACKWATCH = [sys.executable, "-m", "trackwatch"]
# Each test process counts through ports of its own, below those that the system hands out, so that
# nothing takes one while its server starts or restarts.
_PORTS = itertools.count(os.getpid() * 997)


def trackwatch(*arguments, status=0, **options):
    """Run the command line to its end."""
    done = subprocess.run(
        [*TRACKWATCH, *map(str, arguments)], capture_output=True, text=True, timeout=240, **options
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


def free_port():
    while True:
        port = 20_000 + next(_PORTS) % 12_000
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port


def wait_for(condition, seconds=60, what=None):
    """The first true value of `condition()`. A server that is not up yet counts as false."""
    deadline, pause = time.monotonic() + seconds, 0.02
    while time.monotonic() < deadline:
        try:
            if value := condition():
                return value
        except (urllib.error.URLError, ConnectionError):
            pass
        time.sleep(pause := min(1.3 * pause, 0.4))  # polling takes CPU from what it waits for
    raise AssertionError(f"timed out waiting for {what or condition}")


def fetch(url, **request):
    with urllib.request.urlopen(urllib.request.Request(url, **request), timeout=60) as response:
        return response.read()


class Scrape:
    """One reading of /metrics."""

    def __init__(self, text):
        self.text = text
        self.samples = [s for f in text_string_to_metric_families(text) for s in f.samples]

    def get(self, name, **labels):
        """The value of the one series that has these labels, or None."""
        found = [
            s.value
            for s in self.samples
            if s.name == f"trackwatch_{name}" and labels.items() <= s.labels.items()
        ]
        assert len(found) < 2, f"{name} {labels} names {len(found)} series"
        return found[0] if found else None


class Monitor:
    """`trackwatch serve` on free ports, as a context manager. `settings` is TOML text."""

    def __init__(self, folder, settings="", program=TRACKWATCH):
        self.program = program
        folder.mkdir(parents=True, exist_ok=True)
        self.data = folder / "data"
        self.log = folder / "serve.log"
        self.config = folder / "settings.toml"
        self.config.write_text(settings)
        self.endpoint = f"tcp://127.0.0.1:{free_port()}"
        self.http = f"127.0.0.1:{free_port()}"
        self.url = f"http://{self.http}"
        self.process = None

    def start(self, wrapper=(), *, wait=True, **options):
        arguments = ["--config", self.config, "--data", self.data]
        arguments += ["--listen", self.endpoint, "--http", self.http]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [*wrapper, *self.program, "serve", *arguments], stdout=log, stderr=log, **options
            )
        if wait:
            wait_for(self._up, what="the monitor to start")
        return self

    def _up(self):
        assert self.process.poll() is None, self.log.read_text()
        return fetch(f"{self.url}/healthz")

    def child(self, name):
        """One of its processes. They are started in this order."""
        children = psutil.Process(self.process.pid).children()
        spawned = sorted(
            (c for c in children if "spawn_main" in str(c.cmdline())), key=lambda c: c.pid
        )
        return spawned[("archiver", "scorer", "web").index(name)]

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def scrape(self):
        return Scrape(fetch(f"{self.url}/metrics").decode())

    def settled(self, name, value, **labels):
        """The first scrape in which a series has this value."""

        def reached():
            scrape = self.scrape()
            return scrape.get(name, **labels) == value and scrape

        return wait_for(reached, what=f"{name} {labels} to be {value}")

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()


def gone(processes):
    def running(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    return wait_for(lambda: not any(map(running, processes)), what="the processes to end")


@contextmanager
def small_disk(folder, megabytes):
    """A disk at `folder` that only some processes see, and that ends with them.

    Yields a wrapper for commands that are to see it, and the path by which this process can.
    """
    folder.mkdir()
    script = f'mount -t tmpfs -o size={megabytes}m tmpfs "$0" && echo mounted && exec cat'
    command = [program("unshare"), "--map-root-user", "--mount", "sh", "-c", script, folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            missing("needs to mount a tmpfs in a namespace of its own")
        wrapper = [program("nsenter"), f"--target={holder.pid}", "--user", "--mount"]
        yield [*wrapper, "--preserve-credentials"], Path(f"/proc/{holder.pid}/root{folder}")
