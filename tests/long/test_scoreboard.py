"""The fleet scoreboard's transformations, run by @grafana/data."""

import json
import os
import subprocess

import pytest

from tests.support.configs import dashboards
from tests.support.needs import ROOT, tool

[PANEL] = [panel for panel in dashboards()["fleet"]["panels"] if panel["type"] == "table"]
COLUMNS = [target["refId"] for target in PANEL["targets"] if target["refId"] != "Cameras"]
CAMERAS = [("m1", "gate"), ("m1", "yard"), ("m2", "gate")]


def frame(name, **fields):
    return {"refId": name, "fields": [{"name": n, "values": v} for n, v in fields.items()]}


def result_of(name, cameras, **labels):
    """As Grafana's Prometheus source shapes it. Without rows, a table has no label fields."""
    values = [CAMERAS.index(camera) / 10 for camera in cameras]
    if name == "Trend":
        frames = [frame(name, Time=[0, 1], Value=[value, value]) for value in values]
        for series, (instance, camera) in zip(frames, cameras, strict=True):
            series["fields"][1]["labels"] = {"camera": camera, "instance": instance}
        return frames or [frame(name)]
    if cameras:
        labels |= {"camera": [c for _, c in cameras], "instance": [i for i, _ in cameras]}
    return [frame(name, Time=[1] * len(cameras), **labels, **{f"Value #{name}": values})]


def transformed(frames):
    node = tool("grafana-data", "node")
    output = subprocess.check_output(
        [node, ROOT / "tests/support/transform.cjs"],
        input=json.dumps({"transformations": PANEL["transformations"], "frames": frames}),
        env=os.environ | {"NODE_PATH": str(node.parents[1] / "node_modules")},
        text=True,
    )
    return json.loads(output)


@pytest.mark.parametrize("empty", [[], ["Baseline", "Change"], ["Trend"], COLUMNS], ids=str)
def test_it_is_one_table_with_a_row_for_each_camera_whichever_columns_have_no_data(empty):
    frames = result_of("Cameras", CAMERAS, site=["oslo", "oslo", "bern"], review_url=[*"abc"])
    for name in COLUMNS:  # the first camera has no value in any
        results = result_of(name, [] if name in empty else CAMERAS[:0:-1])
        frames = results + frames if name == "Trend" else frames + results
    [table] = transformed(frames)
    assert list(zip(table["Monitor"], table["Camera"], strict=True)) in (CAMERAS, CAMERAS[::-1])
    assert next(iter(table)) == "Camera"
    order = [table["Review"].index(review) for review in "abc"]
    for name in set(COLUMNS) - {"Trend"}:
        expected = [None] * 3 if name in empty else [None, 0.1, 0.2]
        assert [table[name][row] for row in order] == expected
    if "Trend" not in empty:
        assert [table["Trend"][row] for row in order] == [None, [0.1, 0.1], [0.2, 0.2]]
