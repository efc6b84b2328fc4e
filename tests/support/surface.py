"""One of each object that a user can hold, made through the public API alone, under the name that the lists use."""

from pathlib import Path

import evalkit as ek


def returned_objects(provider):
    """What evalkit hands back but does not export. It writes to the current folder."""
    provider.script = lambda call: "Verdict: pass" if "Verdict" in call.prompt else "What is two and two?"
    model = provider.model()
    cases = ek.load_cases([{"id": "q1", "input": "2 + 2?", "expected": "4", "old": "5", "new": "4"}])
    workload = ek.Workload("sums", cases=cases, graders=["exact"])
    old, new = (ek.run(workload, ek.Recorded(column)) for column in ("old", "new"))
    judged = new.regrade([ek.graders.Judge(model, "It is right.")])
    judged.review().blind().mark("q1", True)
    cases.save("sums.csv")
    Path("sums.yaml").write_text(
        "name: sums\ncases: sums.csv\ngraders: [exact]\nmodels: [{recorded: new}]\n", encoding="utf-8"
    )
    return {
        "<Agreement>": judged.review().agreement(),
        "<Flicker>": judged.review().flicker(),
        "<TriedRubrics>": _tried_rubrics(judged),
        "<ClaimForm>": ek.Claim.form("claim.yaml"),
        "<Comparison>": ek.compare(old, new),
        "<Setup>": ek.setup("sums.yaml"),
        "<Ranking>": ek.rank([old, new]),
        "<Grid>": ek.rank([old, new]).review(),
        "<Review>": new.review(),
        "<Tiebreak>": ek.tiebreak(old, new, "exact"),
        "<Score>": new.score,
        "<Verification>": ek.verify(new.export("sums.zip")),
        "<Draft>": ek.probes.paraphrase(cases, model, "reworded.csv"),
        "<Finding>": ek.probes.saturation([old, new]),
        "<Difference>": ek.stats.paired([True, False], [True, True]),
        "<Estimate>": ek.stats.pass_rate([True, False]),
        "<CaseCheck>": cases.check(),
        "<CaseDiff>": cases.diff(cases),
        "<CaseEditor>": ek.load_cases("sums.csv").edit(),
    }


def built_objects():
    """The exported classes, built. It writes to the current folder."""

    def find_order(order_id: str):
        """Look up an order."""

    cases = ek.load_cases([{"input": "2 + 2?", "expected": "4", "bot": "4"}])
    workload = ek.Workload("sums", cases=cases, graders=["exact"])
    model = ek.Model("openai/name", api_base="http://127.0.0.1:18765/v1")
    options = {
        "Format": {"max_words": 9},
        "Judge": {"model": model, "rubric": "Right."},
        "Trajectory": {"order": ["a", "b"]},
    }
    graders = {name: getattr(ek.graders, name) for name in ek.graders.__all__ if name != "RUBRICS"}
    return {
        "App": ek.App(lambda case: "4"),
        "Case": cases[0],
        "Cases": cases,
        "Claim": ek.Claim("Heron 2", "DeskBench", "92%"),
        "Criterion": ek.Criterion(min_pass_rate=0.5),
        "Grade": ek.Grade(True),
        "Model": model,
        "Recorded": ek.Recorded("bot"),
        "Reply": ek.Reply("4"),
        "Run": ek.run(workload, ek.Recorded("bot")),
        "Tool": ek.Tool(find_order),
        "Workload": workload,
    } | {f"graders.{name}": kind(**options.get(name, {})) for name, kind in graders.items()}


def tables(objects):
    """Each DataFrame that the manual describes."""
    run, ranking = objects["Run"], objects["<Ranking>"]
    return {
        "Run.results": run.results,
        "Run.slices": run.slices("bot"),
        "history": ek.history(baseline=run),
        "<Agreement>.disagreements": objects["<Agreement>"].disagreements,
        "<CaseCheck>.findings": objects["<CaseCheck>"].findings,
        "<Comparison>.inputs": objects["<Comparison>"].inputs,
        "<Ranking>.preferences": ranking.preferences,
        "<Ranking>.table": ranking.table,
        "<Review>.selection": objects["<Review>"].selection,
    }


def _tried_rubrics(judged):
    judged.mark(judged.results["case_id"][0], True)
    return judged.review().try_rubrics({"other": "It is kind."})
