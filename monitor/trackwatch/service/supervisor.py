"""Starts the monitor's processes, receives in this one, and stops them all together."""

from __future__ import annotations

import fcntl
import logging
import multiprocessing
import os
import signal
import socket
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from multiprocessing.process import BaseProcess
from pathlib import Path

import zmq

from trackwatch.ingest import sockets
from trackwatch.model.errors import InputError
from trackwatch.service import workers
from trackwatch.service.health import Health
from trackwatch.service.intake import Intake
from trackwatch.service.receiver import Receiver
from trackwatch.settings import Settings, host_and_port
from trackwatch.store.catalog import Catalog
from trackwatch.store.results import Results
from trackwatch.web.access import read_token

log = logging.getLogger(__name__)


def serve(settings: Settings) -> int:
    """Run until a signal or a failure. Returns the exit status."""
    workers.set_up_process()
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: signals.append(number))
    token, health = read_token(settings), Health()
    with ExitStack() as stack:
        enter = stack.enter_context
        enter(_locked(settings.data))
        context = enter(zmq.Context())
        router = enter(sockets.router(context, settings))
        subscriptions = {
            enter(sockets.subscriber(context, subscription, settings.limits)): subscription
            for subscription in settings.subscribe
        }
        http = enter(_listening(settings.http))
        catalog = enter(closing(_open_store(settings)))
        children = [
            enter(_running("trackwatch.service.archiver", settings, health)),
            enter(_running("trackwatch.service.scorer", settings, health)),
            enter(_running("trackwatch.web.server", settings, health, http, token)),
        ]
        intake = Intake(catalog, settings.limits)
        receiver = Receiver(router, subscriptions, intake, settings.limits, health)
        log.info("receiving on %s, storing in %s", settings.listen, settings.data)
        log.info("review pages at %s/, metrics at %s/metrics", settings.url, settings.url)
        while not signals:
            receiver.step()
            # Going on without one of them would leave old scores looking fresh.
            if not signals and (dead := [child for child in children if not child.is_alive()]):
                log.error("%s ended with status %s; stopping", dead[0].name, dead[0].exitcode)
                return 1
        log.info("stopping")
    return 0


def _open_store(settings: Settings) -> Catalog:
    try:
        catalog = Catalog.prepare(settings.data)
        Results.prepare(catalog, settings)
    except (OSError, sqlite3.OperationalError) as error:
        raise InputError(f"cannot open the store in {settings.data}: {error}") from error
    return catalog


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            lock = stack.enter_context((folder / "monitor.lock").open("a"))
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise InputError(f"another monitor is already using {folder}") from error
        except OSError as error:
            raise InputError(f"cannot use {folder} for data: {error.strerror}") from error
        yield


def _listening(address: str) -> socket.socket:
    """Bound here, so that a port that is taken is an error at once."""
    host, port = host_and_port(address)
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(f"cannot serve HTTP on {address}: {error.strerror}") from error


@contextmanager
def _running(module: str, *arguments: object) -> Iterator[BaseProcess]:
    # The arrays are small, and idle BLAS threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Spawned, because a forked child would inherit the sockets and lose messages.
    process = multiprocessing.get_context("spawn").Process(
        target=workers.child, args=(module, *arguments), name=module
    )
    process.start()
    try:
        yield process
    finally:
        process.terminate()
        process.join(10)
        process.kill()
        process.join()
