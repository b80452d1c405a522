"""Grafana's files, as far as they can be checked without Grafana."""

import json
import re
import subprocess

import pytest

from configs.grafana.source.files import PROVISIONING, generated
from tests.support.configs import RULES, alert_rules, dashboards, grafana_rules, load
from tests.support.needs import program


def test_committed_files_are_what_the_source_generates():
    stale = [path.name for path, text in generated().items() if path.read_text() != text]
    assert not stale, "run `python -m configs.grafana.source`"


def test_rules_ask_and_wait_as_the_tested_prometheus_rules_do():
    for ours, tested in zip(grafana_rules(), alert_rules(), strict=True):
        assert (
            ours["data"][0]["model"]["expr"].replace(" bool", "").split() == tested["expr"].split()
        )
        assert (ours["for"], ours["labels"]) == (tested["for"], tested["labels"])


def test_a_rule_that_keeps_firing_still_sees_the_camera_that_has_recovered(tmp_path):
    [rule] = [rule for rule in grafana_rules() if rule["keepFiringFor"] != "0s"]
    query, condition = (step["model"] for step in rule["data"])
    assert condition["expression"] == "$A > 0"
    cameras = {'instance="m1",camera="gate"': 1, 'instance="m1",camera="yard"': 0}
    series = {f"trackwatch_camera_info{{{camera}}}": 1 for camera in cameras}
    series |= {f'trackwatch_identity_drift{{{c},source="tracks"}}': v for c, v in cameras.items()}
    expected = [{"labels": f"{{{camera}}}", "value": value} for camera, value in cameras.items()]
    case = {
        "interval": "1m",
        "input_series": [{"series": name, "values": f"{v}+0x3"} for name, v in series.items()],
        "promql_expr_test": [{"expr": query["expr"], "eval_time": "2m", "exp_samples": expected}],
    }
    cases = tmp_path / "cases.yml"
    cases.write_text(json.dumps({"rule_files": [str(RULES / "readings.yml")], "tests": [case]}))
    subprocess.run([program("promtool"), "test", "rules", cases], check=True)


@pytest.mark.parametrize("name", ["fleet", "camera"])
def test_the_link_to_the_other_dashboard_is_in_plain_sight(name):
    [link] = dashboards()[name]["links"]
    assert link.get("placement") is None


def test_rules_keep_to_grafanas_limits():
    (source,) = load(PROVISIONING / "datasources/trackwatch.yml")["datasources"]
    rules = grafana_rules()
    assert len({rule["uid"] for rule in rules}) == len(rules)
    for rule in rules:
        query, condition = rule["data"]
        assert re.fullmatch(r"[\w-]{1,40}", rule["uid"])
        assert query["datasourceUid"] == source["uid"]
        # Not the query itself, whose value is 0 when a monitor is down.
        assert rule["condition"] == condition["refId"]


def test_provisioning_finds_no_environment_variable_in_a_rule():
    for rule in grafana_rules():
        assert "$" not in json.dumps({**rule, "data": None})
    summaries = {rule["title"]: rule["annotations"]["summary"] for rule in grafana_rules()}
    assert summaries["TrackwatchFeedSilent"] == (
        "No frame from {{ .Labels.camera }} for {{ .Values.A.Value | humanizeDuration }}."
    )


def test_an_unreachable_prometheus_is_one_alert_and_resolves_none():
    others = {r["title"]: r["execErrState"] for r in grafana_rules()}
    assert others.pop("TrackwatchNoMonitor") == "Alerting"
    assert set(others.values()) == {"KeepLast"}


def test_no_notification_policy_is_provisioned():
    keys = {key for path in (PROVISIONING / "alerting").iterdir() for key in load(path)}
    assert keys == {"apiVersion", "groups"}


@pytest.mark.parametrize("name", ["fleet", "camera"])
def test_panels_fill_the_grid_without_overlap(name):
    cells = [
        (x, y)
        for place in (panel["gridPos"] for panel in dashboards()[name]["panels"])
        for x in range(place["x"], place["x"] + place["w"])
        for y in range(place["y"], place["y"] + place["h"])
    ]
    assert sorted(cells) == [(x, y) for x in range(24) for y in range(len(cells) // 24)]


@pytest.mark.parametrize("name", ["fleet", "camera"])
def test_dashboards_declare_the_variables_they_use(name):
    dashboard = dashboards()[name]
    used = set(re.findall(r"\$\{?([a-z]+)", json.dumps(dashboard)))
    assert used == {variable["name"] for variable in dashboard["templating"]["list"]}
