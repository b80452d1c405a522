"""The runbook of docs/alerts.md as a page of the monitor, for the alerts to link to."""

import re

from markdown_it import MarkdownIt

PAGE = """{{# Made from docs/alerts.md by `python -m configs.grafana.source`. #}}
{{% extends "base.html" %}}
{{% block title %}}Runbook{{% endblock %}}
{{% block head %}}<link rel="stylesheet" href="{{{{ root }}}}static/runbook.css">{{% endblock %}}
{{% block main %}}{{% raw %}}
<h1>What to do about an alert</h1>
{sections}{{% endraw %}}{{% endblock %}}
"""


def page_of(manual: str) -> str:
    runbook = manual.partition("\n## Runbook\n")[2].partition("\n## ")[0]
    # The monitor does not serve the manual, so its links become names of files.
    runbook = re.sub(r"\[\w+\.md\]\((\w+\.md)[^)]*\)", r"`docs/\1`", runbook)
    runbook = re.sub(r"\[([^]]+)\]\((\w+\.md)[^)]*\)", r"\1 (`docs/\2`)", runbook)
    sections = [
        f'<section class="card runbook" id="{name.lower()}">\n<h2>{name}</h2>\n'
        f"{MarkdownIt().render(text)}</section>\n"
        for name, _, text in (section.partition("\n") for section in runbook.split("\n### ")[1:])
    ]
    return PAGE.format(sections="".join(sections))
