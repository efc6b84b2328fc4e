"""Real runs whose outcomes are written out in advance."""

import json

import evalkit as ek
from evalkit.analysis.card import card_summary
from evalkit.api.result import state_of
from evalkit.ui.registry import ViewSource, shared_views


def numbered_cases(size, **columns):
    """Cases c1, c2 and so on, each expecting `yes`. Each column is a sequence with a value per case."""
    return [
        {"id": f"c{number + 1}", "input": f"Question {number + 1}?", "expected": "yes"}
        | {name: values[number] for name, values in columns.items()}
        for number in range(size)
    ]


def hedging(reply, case):
    return ek.Grade(reply.text == "yes" or reply.text.isupper(), unsure=reply.text == "?" or reply.text.isupper())


def scripted_run(script, name="app", *, cases=None, workload="quiz", cost=None, settings=None, draw=1, **options):
    """`script` has a letter per case, or a list has a word per case with a letter per attempt.

    1 passes, e is an error, and any other letter is that wrong answer. With `graders=[hedging]`, a capital letter
    is an unsure pass and ? an unsure fail.
    """
    cases = numbered_cases(len(script)) if cases is None else cases
    test = ek.Workload(workload, cases=cases, **{"graders": ["exact"]} | options)
    letters = {case.id: iter(word) for case, word in zip(test.cases, script, strict=True)}

    async def answer(case):
        letter = next(letters[case.id])
        if letter == "e":
            raise RuntimeError("no connection")
        return ek.Reply("yes" if letter == "1" else letter, cost_usd=cost)

    app = ek.App(answer, name=name, version="1", settings=settings)
    return ek.run(test, app, attempts=len(script[0]), draw=draw, concurrency=1)


def card_of(run):
    state = state_of(run)
    return card_summary(state.stored, state.rows(), state.earlier)


def redrawn(view, runs):
    """A view's output, drawn again from its runs and from its options as a notebook keeps them."""
    data = json.loads(json.dumps(view._data()))
    source = ViewSource([state_of(run).stored for run in runs], data["options"], {})
    return json.loads(json.dumps(shared_views()[data["view"]].draw(source)))
