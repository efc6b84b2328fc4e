"""Small runs to review."""

import csv
import re
from pathlib import Path

import evalkit as ek
from evalkit.review.controls import DeskControls
from tests.support.provider import Answer

TICKETS = [
    {"id": "t1", "input": "Charged twice.", "expected": "billing", "language": "en", "bot": "billing"},
    {
        "id": "t2",
        "input": "Wo ist mein Paket?",
        "expected": "shipping",
        "language": "de",
        "bot": "I doubt this is billing.",
    },
    {"id": "t3", "input": "Falsche Rechnung.", "expected": "billing", "language": "de", "bot": "The money team."},
    {"id": "t4", "input": "Parcel is late.", "expected": "shipping", "language": "en", "bot": "shipping"},
    {"id": "t5", "input": "Refund my postage.", "expected": "shipping", "language": "en", "bot": "billing"},
]


def run_of(cases=TICKETS, graders=("label",), name="tickets", **options):
    return ek.run(ek.Workload(name, cases=cases, graders=list(graders)), ek.Recorded("bot"), **options)


def scripted(replies, graders=("exact",), expected="yes"):
    """A run whose attempts at each case gave these replies in turn. An exception is that attempt's error."""
    waiting = {case_id: list(texts) for case_id, texts in replies.items()}

    def app(case):
        reply = waiting[case.id].pop(0)
        if isinstance(reply, Exception):
            raise reply
        return reply

    cases = [{"id": case_id, "input": f"Question {case_id}", "expected": expected} for case_id in replies]
    workload = ek.Workload("scripted", cases=cases, graders=list(graders))
    return ek.run(workload, ek.App(app), attempts=len(next(iter(replies.values()))), concurrency=1)


def numbered(outcomes, **columns):
    """Cases that pass or fail the exact grader as told. Each keyword is a column's values."""
    return [
        {"id": f"c{at}", "input": f"Question {at:05}", "expected": "yes", "bot": "yes" if passed else "no"}
        | {name: values[at] for name, values in columns.items()}
        for at, passed in enumerate(outcomes)
    ]


def judged(provider, verdict, size=20, name="judged", rubric="It is right.", **options):
    """A run of replies `reply 0`, `reply 1` and so on, under a judge that says `verdict(number)`."""

    def script(call):
        said = verdict(int(re.search(r"reply (\d+)", call.prompt)[1]))
        return Answer("Hard to say." if said is None else f"My reasons.\nVerdict: {'pass' if said else 'fail'}")

    provider.script = script
    cases = [{"id": f"c{at}", "input": f"Question {at}", "bot": f"reply {at}"} for at in range(size)]
    return run_of(cases, [ek.graders.Judge(provider.model(), rubric)], name, **options)


def write_csv(name, rows=TICKETS):
    with Path(name).open("w", newline="", encoding="utf-8") as stream:
        writer = csv.DictWriter(stream, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return name


class Panel(DeskControls):
    """The panel without a browser."""

    def __init__(self, review):
        super().__init__(review._session.desk)

    @property
    def desk(self):
        return self.pane

    def press(self, name, value=None):
        assert self.do(name, value), self.problem
        return self

    def html(self, region=None):
        regions = self.screen()["regions"]
        return regions[region] if region else "".join(regions.values())

    @property
    def slot(self):
        return self.desk.row.slot

    @property
    def listed(self):
        return [self.desk.ledger.stored.cases[position].id for position in self.desk.listed]
