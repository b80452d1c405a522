import re

from tests.support.needs import ROOT
from tests.support.rig import labels, tracks
from trackwatch.model.refusal import Reason
from trackwatch.web.prometheus.series import HELP


def first_cells(page):
    rows = re.findall(r"^\| (`.*?) \|", (ROOT / "docs" / page).read_text(), re.MULTILINE)
    return {name for row in rows for name in re.findall("`(.*?)`", row)}


def test_the_docs_list_exactly_the_series():
    series = {re.sub("_(low|high)$", "", name) for name in HELP}
    assert first_cells("metrics.md") - {"window", "recent", "baseline", "all"} == series


def test_the_docs_explain_every_reason_for_a_refusal():
    assert set(Reason) <= first_cells("messages.md")


def test_any_name_comes_back_from_a_scrape_as_it_was(rig):
    name = 'a "b" \\n \\ c\n} 1\n门'
    objects = [{"id": 1, "box": [0, 0, 9, 9], "class": name}]
    rig.send([tracks(1, camera=name, tracker=name, objects=objects)])
    rig.send([labels(1, camera=name, objects=objects)])
    scrape = rig.scrape()
    assert scrape.get("camera_info", camera=name, tracker=name) == 1
    assert scrape.get("class_score", camera=name, score="mota", **{"class": name}) == 1
