"""Prometheus alert rules in Grafana's file-provisioning format."""

import re
from typing import Any

from configs.grafana.source.panels import DATA_SOURCE_UID

Yaml = dict[str, Any]

# Prometheus fires for every series that a query returns; Grafana only for those that are not 0.
ANY_SERIES = "is_number($A) || is_nan($A) || is_inf($A)"
# When Prometheus cannot be asked, this rule fires and the others stay as they were.
WATCHDOG = "TrackwatchNoMonitor"


def provisioning_of(rule_file: Yaml) -> Yaml:
    groups = [
        {
            "name": group["name"],
            "folder": "trackwatch",
            "interval": "30s",
            "rules": [_rule(rule) for rule in group["rules"]],
        }
        for group in rule_file["groups"]
    ]
    return {"apiVersion": 1, "groups": groups}


def _rule(rule: Yaml) -> Yaml:
    # Titles must differ, and the floors share a name.
    title = rule["alert"] + rule["labels"].get("score", "")
    expression, condition = " ".join(rule["expr"].split()), ANY_SERIES
    if "keep_firing_for" in rule:
        # Grafana keeps firing only for a series that is still there, and soon resolves one that is
        # gone. So this query filters nothing out, and gives 0 for what is healthy.
        expression, condition = re.sub(r" (==|<|>) ", r" \1 bool ", expression, count=1), "$A > 0"
    query = {"expr": expression, "instant": True, "range": False}
    annotations = {name: _template(text) for name, text in rule["annotations"].items()}
    return {
        "uid": title.lower(),
        "title": title,
        "condition": "B",
        "data": [
            _step("A", DATA_SOURCE_UID, "prometheus", query),
            _step("B", "__expr__", "__expr__", {"type": "math", "expression": condition}),
        ],
        "for": rule["for"],
        "keepFiringFor": rule.get("keep_firing_for", "0s"),
        "noDataState": "OK",  # the queries filter, so no rows is the healthy answer
        "execErrState": "Alerting" if title == WATCHDOG else "KeepLast",
        "labels": rule["labels"],
        # Grafana makes a button of this name.
        "annotations": annotations | {"runbook_url": annotations["runbook"]},
    }


def _step(name: str, uid: str, kind: str, model: Yaml) -> Yaml:
    return {
        "refId": name,
        "datasourceUid": uid,
        "relativeTimeRange": {"from": 600, "to": 0},
        "model": {"refId": name, "datasource": {"type": kind, "uid": uid}, **model},
    }


def _template(text: str) -> str:
    """Grafana's names for the labels and the value, without `$`.

    Outside a query's model, provisioning may read `$labels` as an environment variable.
    """
    # Here the external URL is Grafana's own, which has no page of targets.
    text = text.replace("{{ $externalURL }}/targets", "{{ externalURL }}d/trackwatch-fleet")
    return re.sub(r"\$value\b", ".Values.A.Value", text.replace("$labels", ".Labels"))
