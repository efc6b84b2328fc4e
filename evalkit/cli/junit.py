"""The JUnit XML that CI services show in their test tab. Only a missed criterion is a failure."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from evalkit.analysis.criteria import MISSED, assess_criteria, criteria_section
from evalkit.analysis.doubts import doubt_sentences
from evalkit.analysis.rows import Row, by_case
from evalkit.analysis.score import CAUSE_WORDS
from evalkit.cases.caseset import is_holdout
from evalkit.cli.run_result import NO_CRITERIA, RunResult
from evalkit.errors import EvalkitError
from evalkit.files import explained, write_atomically
from evalkit.progress.column import ModelFailure
from evalkit.types import as_text
from evalkit.wording import clip, count, for_terminal

_LONGEST_TEXT = 2_000
_NONCHARACTERS = re.compile("[\ufffe\uffff]")
_COUNTED = {"tests": ".//testcase", "failures": ".//failure", "errors": ".//error", "skipped": ".//skipped"}
_SEE_THE_LOG = "The log has the cause, which may quote a held-out case."
_NO_RESULT = "The run was cut short, or every call failed."


class JUnitFile:
    def __init__(self, path: Path, name: str, *, holdout: bool) -> None:
        """Until there is a result the file holds an error, so a killed job never shows an earlier one's passes."""
        self._path, self._name, self._holdout = path, name, holdout
        with explained("read", path):
            may_replace = _is_empty_or_junit(path.read_bytes()) if path.is_file() else not path.exists()
        if not may_replace:
            raise EvalkitError(f"{path.name} is not a JUnit file, so it was not replaced. Give --junit another name.")
        self._save([_unfinished(name, "The run was stopped before it had a result.")])

    def write(self, results: Iterable[RunResult], failures: Iterable[ModelFailure], workload: str) -> None:
        unfinished = [_unfinished(f"{workload} on {each.who}", self._cause(each.error)) for each in failures]
        self._save([*map(_suite, results), *unfinished])

    def write_error(self, error: EvalkitError) -> None:
        self._save([_unfinished(self._name, self._cause(error))])

    def _cause(self, error: Exception) -> str:
        return _SEE_THE_LOG if self._holdout else str(error)

    def _save(self, suites: Sequence[Element]) -> None:
        root = Element("testsuites", name=self._name)
        root.extend(suites)
        for part in (*suites, root):
            part.attrib |= {total: str(len(part.findall(tag))) for total, tag in _COUNTED.items()}
        del root.attrib["skipped"]  # Jenkins's schema has it only on a suite.
        for element in root.iter():
            element.text = element.text and _for_xml(element.text)
            element.attrib = {name: _for_xml(value) for name, value in element.attrib.items()}
        indent(root)
        write_atomically(self._path, tostring(root, encoding="utf-8", xml_declaration=True) + b"\n")


def _is_empty_or_junit(content: bytes) -> bool:
    start = content.removeprefix(BOM_UTF8).lstrip()
    return not start or (start.startswith(b"<") and b"<testsuite" in start)


def _for_xml(text: str) -> str:
    """XML 1.0 has no way to write most control characters, even escaped."""
    return _NONCHARACTERS.sub("\ufffd", for_terminal(text))


def _unfinished(name: str, message: str) -> Element:
    suite = Element("testsuite", name=name)
    suite.append(_no_result(name, message))
    return suite


def _no_result(suite: str, message: str) -> Element:
    test = Element("testcase", classname=suite, name="The run has a result", time="0")
    SubElement(test, "error", message=message).text = message
    return test


def _suite(result: RunResult) -> Element:
    card, reused = result.card, result.reused
    name = f"{card['workload']} on {result.label}"
    score = "\n".join([f"{card['headline']}. {card['expectation']}", *doubt_sentences(card["doubts"])])
    suite = Element("testsuite", name=name)
    facts = {
        "run": card["id"],
        "score": card["headline"],
        "reused_replies": reused["replies"],
        "reused_verdicts": reused["verdicts"],
        "oldest_reused": reused["oldest"],
        "oldest_reused_age_s": None if reused["age_s"] is None else round(reused["age_s"]),
    }
    SubElement(suite, "properties").extend(
        Element("property", name=fact, value=str(value)) for fact, value in facts.items() if value is not None
    )
    if result.has_no_result:
        suite.append(_no_result(name, f"{_NO_RESULT} {card['headline']}."))
    if result.cannot_miss:
        unset = SubElement(suite, "testcase", classname=f"{name}.criteria", name="A criterion is set", time="0")
        SubElement(unset, "skipped", message=NO_CRITERIA)
    suite.extend(_criteria(result, f"{name}.criteria", score))
    suite.extend(_case(rows, f"{name}.cases") for rows in by_case(result.rows).values())
    SubElement(suite, "system-out").text = score
    return suite


def _criteria(result: RunResult, group: str, score: str) -> Iterator[Element]:
    """Each carries the score and its doubts, since few services show what a suite says."""
    section = criteria_section(assess_criteria(result.state.stored, result.rows))
    for criterion, line in zip(section["criteria"], section["lines"], strict=True) if section else ():
        test = Element("testcase", classname=group, name=criterion["description"], time="0")
        if criterion["status"] == MISSED:
            # Half a run misses every criterion, and that says nothing about the model.
            tag = "failure" if result.card["complete"] else "skipped"
            SubElement(test, tag, message=criterion["sentence"]).text = f"{line}\n{score}"
        SubElement(test, "system-out").text = f"{line}\n{score}"
        yield test


def _case(rows: Sequence[Row], group: str) -> Element:
    """One that did not pass is marked as skipped, which every service lists and none counts against the job."""
    case, is_private = rows[0].case, is_holdout(rows[0].case)
    name = f"{case.id} (held out)" if is_private else f"{case.id}: {clip(case.input_text, 80)}"
    test = Element("testcase", classname=group, name=name, time=f"{sum(row.latency_s or 0 for row in rows):.3f}")
    if not (unpassed := [row for row in rows if not row.passed]):
        return test
    first = unpassed[0]
    attempts = f" in {len(unpassed):,} of {count(len(rows), 'attempt')}" if len(rows) > 1 else ""
    message = f"Did not pass{attempts}: {CAUSE_WORDS.get(first.cause or '', first.outcome)}."
    if is_private:
        SubElement(test, "skipped", message=message)
        return test
    SubElement(test, "skipped", message=f"{message} {clip(first.reason or '', 300)}".strip())
    parts = {"Input": case.input_text, "Expected": as_text(case.expected), "Reply": first.text, "Why": first.reason}
    SubElement(test, "system-out").text = "\n".join(f"{part}: {_cut(text)}" for part, text in parts.items() if text)
    return test


def _cut(text: str) -> str:
    left_out = len(text) - _LONGEST_TEXT
    return f"{text[:_LONGEST_TEXT]}… ({count(left_out, 'more character')} in the run)" if left_out > 0 else text
