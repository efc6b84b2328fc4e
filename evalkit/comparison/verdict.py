"""The sentences that end a comparison: which run did better, if either, and what explains it."""

from evalkit.analysis.estimates import estimate_of
from evalkit.analysis.inputs import INPUT_WORDS
from evalkit.analysis.judge_doubts import doubt_of_win
from evalkit.analysis.judge_doubts import proviso as judge_proviso
from evalkit.comparison.facts import GAP_WORTH_FINDING, ComparisonFacts
from evalkit.comparison.figures import IF_READINGS_HOLD, as_difference, p_text, passed_words, points, to_settle
from evalkit.comparison.ratings import rating_verdict
from evalkit.stats.differences import direction
from evalkit.wording import count, listing, percent

_TIEBREAK = "With hundreds of unlabelled cases, ek.tiebreak needs right answers only where the runs differ."


def _outcome(facts: ComparisonFacts) -> str:
    a, b = (side["label"] for side in facts["sides"])
    winner, loser = (b, a) if facts["winner"] == "b" else (a, b)
    proviso, rated = IF_READINGS_HOLD if facts["replies_to_read"] else "", _rated_higher(facts)
    if facts["only_grades_differ"]:
        if facts["winner"]:
            return f"The same replies were graded more leniently in {winner} than in {loser}{proviso}"
        return f"The same replies got no clearly different pass rate in {a} and {b}"
    if facts["winner"]:
        proviso += _judge_doubt(facts, winner)
        return (
            f"{winner} did better than {loser}{proviso}"
            if rated in (None, winner)
            else f"{winner} passed more often than {loser}{proviso}, but {loser} is rated higher"
        )
    if facts["rests_on_errors"]:
        return f"No winner can be named between {a} and {b}"
    if rated:
        doubt = _judge_doubt(facts, rated)
        return f"The pass rates of {a} and {b} can't be told apart, but {rated} is rated higher{doubt}"
    if ahead := _ahead_by_people(facts):
        return f"The judge can't tell {a} and {b} apart, but people's grades put {ahead} ahead"
    if _is_one_configuration(facts):
        return f"Neither {a} nor {b} did better"
    return f"There is not enough evidence to say whether {a} or {b} is better"


def _judge_doubt(facts: ComparisonFacts, winner: str) -> str:
    first, second = sorted(facts["sides"], key=lambda side: side["label"] != winner)
    return judge_proviso(doubt_of_win(first["score"], second["score"]))


def _ahead_by_people(facts: ComparisonFacts) -> str | None:
    found = direction(as_difference(facts["corrected"])) if facts["corrected"] else 0
    return facts["sides"][found > 0]["label"] if found else None


def _by_people(facts: ComparisonFacts) -> str:
    if not (gap := facts["corrected"]) or facts["only_grades_differ"]:
        return ""
    sign = -1 if facts["winner"] == "a" else 1
    other, subject = (f"{percent(s['score']['corrected']['value'])} for {s['label']}" for s in facts["sides"][::sign])
    low, high = sorted([sign * gap["low"], sign * gap["high"]])
    return (
        f"Corrected by blind grades, people would pass about {subject} against {other}, a gap of "
        f"{points(sign * gap['difference'])} points (likely range {points(low)} to {points(high)})."
    )


def _rated_higher(facts: ComparisonFacts) -> str | None:
    winner = facts["rating"]["winner"] if facts["rating"] else None
    return None if winner is None else facts["sides"][winner == "b"]["label"]


def headline(facts: ComparisonFacts) -> str:
    if facts["only_grades_differ"]:
        return "The same replies, graded two ways"
    if facts["winner"]:
        return _outcome(facts)
    if facts["rests_on_errors"]:
        return "No winner: the gap rests on errors"
    if rated := _rated_higher(facts):
        return f"No clear gap in pass rates, but {rated} is rated higher{_judge_doubt(facts, rated)}"
    if ahead := _ahead_by_people(facts):
        return f"No winner by the judge, but people's grades put {ahead} ahead"
    return (
        "The same setup twice: any gap is run-to-run variation"
        if _is_one_configuration(facts)
        else "Not enough evidence for a winner"
    )


def _is_one_configuration(facts: ComparisonFacts) -> bool:
    return not _inputs(facts, False) and not _inputs(facts, None)


def finding(facts: ComparisonFacts) -> str:
    """How the verdict opens."""
    unsure = to_settle(facts["replies_to_read"]) if facts["replies_to_read"] else ""
    sentences = [f"{_outcome(facts)}: {_gap(facts)}, and {_cause(facts)}.", _by_people(facts), unsure]
    return " ".join(filter(None, sentences))


def verdict(facts: ComparisonFacts) -> str:
    sentences = [
        finding(facts),
        rating_verdict(facts["rating"], facts["sides"], facts["winner"]) if facts["rating"] else "",
        "" if facts["only_grades_differ"] else _unreported(facts),
        _grouped(facts),
        _next(facts),
    ]
    return " ".join(filter(None, sentences))


def _gap(facts: ComparisonFacts) -> str:
    """Told from the winner's side, or else from the second run's."""
    sign = -1 if facts["winner"] == "a" else 1
    other, subject = facts["sides"][::sign]
    low, high = sorted([sign * facts["low"], sign * facts["high"]])
    gap = points(sign * facts["difference"])
    where = f"on the {count(facts['cases'], 'case')} that they share, " if facts["left_out"] else ""
    who = "it" if facts["winner"] else "the second"
    return (
        f"{where}{who} passed {passed_words(subject['score'])} against {passed_words(other['score'])}, "
        f"a gap of {gap} points (likely range {points(low)} to {points(high)}, {p_text(facts['p_value'])})"
    )


def _inputs(facts: ComparisonFacts, same: bool | None) -> list[str]:
    # Only shared cases are compared, so a difference in the task set explains nothing.
    return [name for name, found in facts["inputs"].items() if found["same"] is same and name != "task_set"]


def _cause(facts: ComparisonFacts) -> str:
    differing, unknown = _inputs(facts, False), _inputs(facts, None)
    if len(differing) > 1:
        names = listing(f"the {INPUT_WORDS[name]}" for name in differing)
        return f"since {names} {'both' if len(differing) == 2 else 'all'} differ, the gap can't be put down to any one"
    if differing:
        return f"the only {'reported ' if unknown else ''}difference in setup is the {_named(differing[0], facts)}"
    rates = [rate for side in facts["sides"] if (rate := estimate_of(side["score"]))]
    span = f"{percent(min(rate.low for rate in rates))} to {percent(max(rate.high for rate in rates))}"
    variance = f"run-to-run variation, within a range of {span} that holds both"
    if unknown:
        return f"no difference in setup is reported, so any gap may be {variance}"
    setup = "the setup" if facts["inputs"]["task_set"]["same"] else "the rest of the setup"
    return f"{setup} is the same, so any gap is {variance}"


def _named(name: str, facts: ComparisonFacts) -> str:
    changed = [change["what"] for change in facts["inputs"][name]["changes"]]
    if (name == "model" and {"name", "version"} & set(changed)) or changed[0] == "graders":
        return INPUT_WORDS[name]
    return f"{INPUT_WORDS[name]} ({listing(changed, limit=3)})"


def _unreported(facts: ComparisonFacts) -> str:
    unknown = _inputs(facts, None)
    if not unknown:
        return ""
    names = listing(INPUT_WORDS[name] for name in unknown)
    return f"The runs may also differ in what is not fully reported: the {names}."


def _grouped(facts: ComparisonFacts) -> str:
    if not facts["groups"]:
        return ""
    groups = count(facts["groups"], "group")
    return f"Related cases count as one piece of evidence, so this rests on {groups}, not {facts['cases']:,} cases."


def _next(facts: ComparisonFacts) -> str:
    differing = _inputs(facts, False)
    if facts["only_grades_differ"]:
        return (
            "Both runs hold the very same replies, so the answers themselves are no better or worse. "
            "To learn which grading is right, read the cases on which they differ."
        )
    if facts["all_replies_shared"]:
        if differing:
            return "Both runs hold the very same replies, so the answers themselves are no better or worse."
        return "Both runs hold the very same replies; for an independent set, run with draw=2."
    if facts["rests_on_errors"]:
        return (
            f"The gap does not hold without the {count(facts['cases_with_errors'], 'case')} with an error or an "
            "ungraded reply, so run again to retry those."
        )
    if facts["winner"]:
        return (
            "" if differing else "A gap this large seldom comes by chance, so look for a change that no record shows."
        )
    if _is_one_configuration(facts) or _rated_higher(facts) or _ahead_by_people(facts):
        return ""
    if facts["cases_to_settle"] is None:
        return f"Any real gap{' in pass rates' if facts['rating'] else ''} is likely to be small."
    size = "of this size" if facts["difference"] else f"of {GAP_WORTH_FINDING * 100:.0f} points, if there is one"
    split = (
        "The likely range leaves out zero, but the exact test can't rule out chance. "
        if facts["low"] * facts["high"] > 0
        else ""
    )
    groups = f" in {count(facts['groups_to_settle'], 'group')}" if facts["groups_to_settle"] else ""
    cases = count(facts["cases_to_settle"], "case")
    return f"{split}It would take about {cases}{groups} to settle a gap {size}. {_TIEBREAK}"
