"""Verdicts on a real tracker's switches, while the labels get denser."""

from tests.support.needs import data
from tests.support.processes import Monitor, trackwatch
from tests.support.review import Client

VERDICTS = "real", "label_error", "unsure"


def test_every_switch_keeps_its_verdict_and_its_address(tmp_path):
    pets = data("MOT15/PETS09-S2L1")
    rows = (pets / "gt.txt").read_text().splitlines(keepends=True)
    sparse = tmp_path / "gt.txt"
    sparse.write_text("".join(row for row in rows if int(row.split(",")[0]) % 7 == 1))
    with Monitor(tmp_path) as monitor:
        site = Client(monitor.url)

        def switches_with(labels, frames):
            trackwatch(
                *("labels", "import", labels, "--camera", "pets", "--clip", "gt"),
                *("--http", monitor.http),
            )
            monitor.settled("labelled_frames", frames, window="all")
            monitor.settled("scoring_lag_seconds", 0)
            return site.switches("pets", kind=["break", "swap"])

        tracks = pets / "trackers/bytetrack.txt"
        trackwatch("replay", tracks, "--camera", "pets", "--speed", 0, "--to", monitor.endpoint)
        given = {each["id"]: VERDICTS[n % 3] for n, each in enumerate(switches_with(sparse, 114))}
        for id_, verdict in given.items():
            assert site.decide("pets", id_, verdict).status == 200

        dense = {each["id"]: each["verdict"] for each in switches_with(pets / "gt.txt", 795)}
        assert (len(given), len(given.keys() - dense.keys())) == (46, 40)
        now = [site.json("/api/switch", camera="pets", id=id_)["switch"]["id"] for id_ in given]
        assert [dense[id_] for id_ in now] == list(given.values())
        assert sum(map(bool, dense.values())) == 46
