"""A SWE-bench report, which lists the ids of the issues by outcome and holds nothing else."""

from pathlib import Path

from evalkit.errors import EvalkitError
from evalkit.interop.importers.log import Log, LoggedGrade, LoggedSample
from evalkit.node import Node
from evalkit.types import Case
from evalkit.wording import count, listing, percent

_VERDICTS = {
    "resolved_ids": LoggedGrade(passed=True, reason="The patch resolved the issue."),
    "unresolved_ids": LoggedGrade(passed=False, cause="wrong", reason="The patch did not resolve the issue."),
    "empty_patch_ids": LoggedGrade(passed=False, cause="empty", reason="The patch was empty."),
}
_ONLY_IDS = "The report lists only ids: the issues, the patches, the model and its settings are not reported."


def recognises(document: Node) -> bool:
    return document["resolved_ids"].is_list


def read(report: Node, path: Path) -> list[Log]:
    def ids(*lists: str) -> set[str]:
        return {name.shown for key in lists for name in report[key] if name.label}

    if both := ids("resolved_ids") & ids("unresolved_ids", "empty_patch_ids", "error_ids"):
        raise EvalkitError(
            f"{path.name} lists {listing(sorted(both), limit=3)} as both resolved and not. Get a sound copy."
        )
    if not any(key in report for key in ("unresolved_ids", "submitted_ids", "completed_ids")):
        raise EvalkitError(f"{path.name} lists only the resolved issues, which gives no rate. Get the whole report.")
    verdicts = {name: verdict for key, verdict in _VERDICTS.items() for name in ids(key)}
    stated, judged = report["total_instances"].count or 0, ids(*_VERDICTS, "error_ids", "completed_ids")
    # Under --instance_ids, the submitted ids still list every prediction, asked for or not.
    unasked = ids("submitted_ids") - judged if 0 < stated <= len(judged | ids("incomplete_ids")) else set()
    names = sorted(judged | ids("submitted_ids") - unasked)
    total = max(stated, len({*names, *ids("incomplete_ids")}))
    notes = [_ONLY_IDS]
    if unasked:
        notes.append(f"Left out {count(len(unasked), 'prediction')} that this evaluation was not asked to check.")
    if total > len(names):
        share = percent(len(ids("resolved_ids")) / total)
        notes.append(f"Counting the issues with no submission as unresolved, as the leaderboard does, gives {share}.")
    samples = [_sample(name, verdicts.get(name)) for name in names]
    return [Log("SWE-bench", "SWE-bench", samples, metric="resolved", cases_run=total, notes=notes)]


def _sample(name: str, verdict: LoggedGrade | None) -> LoggedSample:
    repository = name.rpartition("-")[0].replace("__", "/") if "__" in name else None
    return LoggedSample(
        Case(name, name, fields={"repository": repository}),
        "" if verdict and verdict.cause == "empty" else None,
        verdict,
        attempt=1,
        error=None if verdict else "SWE-bench could not evaluate this patch.",
        error_cause="app_error",
    )
