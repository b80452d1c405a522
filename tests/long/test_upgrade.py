"""A folder that the last release wrote opens whole, also if its migration is killed."""

import csv
import io
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.support import release
from tests.support.dealer import Dealer
from tests.support.processes import Monitor, trackwatch, wait_for
from tests.support.review import Client
from tests.support.rig import labels, stream, tracks

SETTINGS = "windows = { part_seconds = 60, recent_seconds = 120, baseline_seconds = 180 }"
# Estimates are left out: their method has been corrected since.
NOT_STORED = ("_estimate", "estimate_caveat")

KILLED_AT = """
import os, pathlib, signal, sys
from trackwatch.store import catalog, database

left, connect = [int(sys.argv[2])], database.sqlite3.connect

def count():
    left[0] -= 1
    if not left[0]:
        os.kill(os.getpid(), signal.SIGKILL)

def counting(*arguments, **options):
    db = connect(*arguments, **options)
    db.execute("PRAGMA cache_size = 5")  # so that pages reach the disk before the commit
    db.set_progress_handler(count, 100)
    return db

database.sqlite3.connect = counting
catalog.Catalog.prepare(pathlib.Path(sys.argv[1]))
print(int(sys.argv[2]) - left[0])
"""


def gauges(monitor):
    return {
        (s.name, *sorted(s.labels.items())): s.value
        for s in monitor.scrape().samples
        if "camera" in s.labels and not any(word in s.name for word in NOT_STORED)
    }


def pages(monitor):
    site = Client(monitor.url)
    switches = {s["id"]: (s["kind"], s["verdict"]) for s in site.switches("gate")}
    rows = csv.DictReader(io.StringIO(site.get("/verdicts.csv").body.decode("utf-8-sig")))
    return switches, [(row["id"], row["verdict"], row["decided_at"]) for row in rows]


def test_a_released_folder_opens_the_same_after_killed_migrations(tmp_path):
    monitor = Monitor(tmp_path, SETTINGS, program=[release.trackwatch()])
    sent, labelled = stream(6000, every=10, camera="gate", tracker="v1")
    waiting = [labels(7000, camera="gate"), labels(1, camera="gate", run="not yet")]
    for message in labelled:
        del message["tracker"]
    monitor.start()
    with Dealer(monitor.endpoint) as dealer:
        assert dealer.deliver(sent + labelled + waiting + [tracks(1, ["007"], "floor")]) == []
        monitor.settled("labelled_frames", 600, window="all")
        wait_for(lambda: monitor.scrape().get("identity_drift", source="tracks") is not None)
        wait_for(lambda: monitor.scrape().get("scoring_lag_seconds") == 0)
        pin = [release.trackwatch(), "baseline", "pin", "--camera", "gate", "--http", monitor.http]
        subprocess.run(pin, check=True, capture_output=True)
        site = Client(monitor.url)
        for kind, verdict in (("break", "real"), ("swap", "label_error"), ("suspected", "unsure")):
            switch = site.switches("gate", kind=kind)[0]
            assert site.decide("gate", switch["id"], verdict).status == 200
        monitor.child(
            "archiver"
        ).suspend()  # these stay in the form in which they were acknowledged
        assert dealer.deliver([tracks(n, ["007"], "floor") for n in range(2, 30)]) == []
    before, (switches, verdicts) = gauges(monitor), pages(monitor)
    monitor.child("archiver").kill()
    monitor.kill()

    def migrate(folder, after):
        command = [sys.executable, "-c", KILLED_AT, folder, str(after)]
        return subprocess.run(command, capture_output=True, text=True)

    trackwatch("backup", tmp_path / "trial", "--data", monitor.data)
    trackwatch("check", tmp_path / "trial")
    steps = int(migrate(tmp_path / "trial", 10**9).stdout)
    for share in (0.1, 0.5, 0.7, 0.9, 0.98):
        assert migrate(monitor.data, int(share * steps)).returncode == -signal.SIGKILL
        with closing(sqlite3.connect(monitor.data / "catalog.sqlite")) as db:
            assert db.execute("PRAGMA user_version").fetchone() == (1,)

    monitor.program = Monitor(tmp_path / "new").program
    with monitor, Dealer(monitor.endpoint) as dealer:
        monitor.settled("labelled_frames", 600, window="all")
        after = gauges(monitor)
        assert {key: after.get(key) for key in before} == pytest.approx(before, abs=1e-7)
        new_switches, new_verdicts = pages(monitor)
        assert new_verdicts == verdicts and len(verdicts) == 3
        assert {
            id_: new_switches.get(id_) for id_, (kind, _) in switches.items() if kind != "suspected"
        } == {id_: found for id_, found in switches.items() if found[0] != "suspected"}
        for id_ in list(switches)[::20]:
            Client(monitor.url).get("/api/switch", camera="gate", id=id_)
        shown = trackwatch("baseline", "show", "--camera", "gate", "--http", monitor.http)
        assert "pinned" in shown.stdout

        assert dealer.deliver([tracks(7000, camera="gate"), labels(29, camera="floor")]) == []
        monitor.settled("labelled_frames", 601, camera="gate", window="all")
        monitor.settled("mota", 1, camera="floor", window="all")
    assert "Traceback" not in monitor.log.read_text()
    refused = subprocess.run(
        [
            release.trackwatch(),
            "serve",
            "--data",
            monitor.data,
            "--listen",
            monitor.endpoint,
            "--http",
            monitor.http,
        ],
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert "store format 2" in refused.stderr
