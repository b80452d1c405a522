"""Write Grafana's dashboards and rules, and the runbook: `python -m configs.grafana.source`."""

from configs.grafana.source.files import generated

for path, text in generated().items():
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
