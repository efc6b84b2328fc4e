"""The sentences that end a comparison: which run did better, if either, and what explains it."""

from evalkit.analysis.inputs import INPUT_WORDS
from evalkit.types import Json
from evalkit.wording import count, listing, percent

GAP_WORTH_FINDING = 0.1
"""Where two runs score alike, the verdict says how many cases would find a gap of this size."""


def points(gap: float) -> str:
    """A difference in percentage points, with its sign. Small ones keep a decimal."""
    size = f"{abs(gap) * 100:.{1 if abs(gap) < 0.0295 else 0}f}".removesuffix(".0")
    return size if size == "0" else f"{'+' if gap > 0 else '−'}{size}"


def p_text(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}".rstrip("0").rstrip(".")


def _outcome(summary: Json) -> str:
    a, b = (side["label"] for side in summary["sides"])
    if summary["winner"]:
        return f"{b} did better than {a}" if summary["winner"] == "b" else f"{a} did better than {b}"
    if summary["rests_on_errors"]:
        return f"No winner can be named between {a} and {b}"
    if _is_one_configuration(summary):
        return f"Neither {a} nor {b} did better"
    return f"There is not enough evidence to say whether {a} or {b} is better"


def heading(summary: Json) -> str:
    if summary["winner"]:
        return _outcome(summary)
    if summary["rests_on_errors"]:
        return "No winner: the gap rests on errors"
    return (
        "The same set-up twice: run-to-run variance"
        if _is_one_configuration(summary)
        else "Not enough evidence for a winner"
    )


def _is_one_configuration(summary: Json) -> bool:
    return not _inputs(summary, False) and not _inputs(summary, None)


def verdict(summary: Json) -> str:
    sentences = [
        f"{_outcome(summary)}: {_gap(summary)}, and {_cause(summary)}.",
        _unreported(summary),
        _grouped(summary),
        _next(summary),
    ]
    return " ".join(filter(None, sentences))


def _gap(summary: Json) -> str:
    """Told from the winner's side, or else from the second run's."""
    sign = -1 if summary["winner"] == "a" else 1
    other, subject = summary["sides"][::sign]
    low, high = sorted(sign * summary[bound] for bound in ("low", "high"))
    gap = points(sign * summary["difference"])
    where = f"on the {count(summary['cases'], 'case')} that they share, " if summary["left_out"] else ""
    who = "it" if summary["winner"] else "the second"
    return (
        f"{where}{who} passed {passed_words(subject['score'])} against {passed_words(other['score'])}, "
        f"a gap of {gap} points (95% interval {points(low)} to {points(high)}, {p_text(summary['p_value'])})"
    )


def passed_words(score: Json) -> str:
    errors = f", with {count(score['errors'], 'error')}" if score["errors"] else ""
    unit = " attempts" if score["attempts"] > 1 else ""
    return f"{score['passed']:,} of {score['total']:,}{unit} ({percent(score['value'])}{errors})"


def _inputs(summary: Json, same: bool | None) -> list[str]:
    # Only shared cases are compared, so a difference in the task set explains nothing.
    return [name for name, found in summary["inputs"].items() if found["same"] is same and name != "task_set"]


def _cause(summary: Json) -> str:
    differing, unknown = _inputs(summary, False), _inputs(summary, None)
    if len(differing) > 1:
        names = listing(f"the {INPUT_WORDS[name]}" for name in differing)
        return f"since {names} {'both' if len(differing) == 2 else 'all'} differ, the gap can't be put down to any one"
    if differing:
        return f"the only {'reported ' if unknown else ''}input that differs is the {_named(differing[0], summary)}"
    scores = [side["score"] for side in summary["sides"]]
    span = f"{percent(min(score['low'] for score in scores))} to {percent(max(score['high'] for score in scores))}"
    variance = f"run-to-run variance, within a range of {span} that holds both"
    if unknown:
        return f"no reported input differs, so any gap may be {variance}"
    inputs = (
        "all five inputs are the same" if summary["inputs"]["task_set"]["same"] else "the other inputs are the same"
    )
    return f"{inputs}, so any gap is {variance}"


def _named(name: str, summary: Json) -> str:
    changed = [change["what"] for change in summary["inputs"][name]["changes"]]
    if (name == "model" and {"name", "version"} & set(changed)) or changed[0] == "graders":
        return INPUT_WORDS[name]
    return f"{INPUT_WORDS[name]} ({listing(changed, limit=3)})"


def _unreported(summary: Json) -> str:
    unknown = _inputs(summary, None)
    if not unknown:
        return ""
    names = listing(INPUT_WORDS[name] for name in unknown)
    return f"The {names} {'is' if len(unknown) == 1 else 'are'} not fully reported, and may differ."


def _grouped(summary: Json) -> str:
    if not summary["groups"]:
        return ""
    groups = count(summary["groups"], "group")
    return f"Related cases count as one piece of evidence, so this rests on {groups}, not {summary['cases']:,} cases."


def _next(summary: Json) -> str:
    differing = _inputs(summary, False)
    if summary["all_replies_shared"]:
        if differing:
            return "Both runs hold the very same replies, so the answers themselves are no better or worse."
        return "Both runs hold the very same replies; for an independent set, run with draw=2."
    if summary["rests_on_errors"]:
        return (
            f"The gap does not hold without the {count(summary['cases_with_errors'], 'case')} with an error or an "
            "ungraded reply, so run again to retry those."
        )
    if summary["winner"]:
        return (
            "" if differing else "A gap this large seldom comes by chance, so look for a change that no record shows."
        )
    if _is_one_configuration(summary):
        return ""
    if summary["cases_to_settle"] is None:
        return "Any real gap is likely to be small."
    size = "of this size" if summary["difference"] else f"of {GAP_WORTH_FINDING * 100:.0f} points, if there is one"
    split = (
        "The interval leaves out zero, but the exact test can't rule out chance. "
        if summary["low"] * summary["high"] > 0
        else ""
    )
    groups = f" in {count(summary['groups_to_settle'], 'group')}" if summary["groups"] else ""
    return f"{split}It would take about {count(summary['cases_to_settle'], 'case')}{groups} to settle a gap {size}."
