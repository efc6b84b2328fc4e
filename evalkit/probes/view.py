"""A probe's finding, and model-written cases that await a person's eye."""

from evalkit.analysis.score import headline
from evalkit.types import Json
from evalkit.ui.charts import rate_chart
from evalkit.ui.render import render


def finding_html(finding: Json) -> str:
    lines = [line | {"label": line["run"]} for line in finding["runs"]]
    return render("probes/probe.html", finding=finding, chart=rate_chart(lines) if len(lines) > 1 else None)


def finding_text(finding: Json) -> str:
    runs = [
        f"  {line['run']}: {headline(line)}" + (f"; {line['gap']['words']}" if line["gap"] else "")
        for line in finding["runs"]
    ]
    title = f"{finding['title']}, {finding['subject']}: {finding['headline']}"
    return "\n".join([title, *runs, *finding["notes"], finding["verdict"]])


def draft_html(draft: Json) -> str:
    return render("probes/draft.html", draft=draft)


def draft_text(draft: Json) -> str:
    return " ".join([f"{draft['headline']}.", draft["advice"], *draft["notes"]])
