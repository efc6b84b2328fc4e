"""Each kind of stored field is altered in turn, by someone who then repairs every hash and has evalkit redo the rest.

The kinds are read from the files, so a new field is covered by itself. One that gets through must be added to
`ON_TRUST`, with the words in which `verify` owns up to it. Altering a reply and its grade together also gets through;
`test_forgeries.py` shows that.
"""

import json
import random
from contextlib import suppress
from pathlib import Path

import pytest

import evalkit as ek
from evalkit.analysis.record_values import FIVE_INPUTS
from evalkit.analysis.rows import current_rows, grader_rows
from evalkit.analysis.score import score_of
from evalkit.cases.caseset import CaseSet
from evalkit.evidence.bundle import MANIFEST, REPORT, evidence_files, export_id, run_in
from evalkit.evidence.export import bundle_of
from evalkit.evidence.frozen_run import freeze_all
from evalkit.evidence.received_run import distrusting, open_run
from evalkit.evidence.redact.options import Withhold
from evalkit.evidence.verify.bundle import check_bundle
from evalkit.evidence.verify.checked import Checked
from evalkit.evidence.verify.summary import verification_summary
from evalkit.hashing import digest, digest_bytes
from evalkit.runs.prompt_names import prompt_key
from tests.support.evidence import files_in
from tests.support.provider import Answer, Fault

pytestmark = pytest.mark.slow

SEED = 19
GONE = object()
SETUP = [part for parts in FIVE_INPUTS.values() for part in parts]
RESULTS = ("score", "slices", "criteria", "complete", "usage", "export")
ON_TRUST = {
    "timeout and retry settings": (
        "retries.retries",
        "retries.timeout_s",
        "model.settings.timeout",
        "model.settings.retries",
    ),
    "how many calls ran at once": ("retries.concurrency",),
    "prices": ("model.price", "model.settings.price"),
    "dates": ("time.start", "time.end"),
    "version numbers": ("harness.evalkit", "harness.litellm"),
    "names": ("model.key_variable", "model.settings.api_key_env", "harness.examples.*.id"),
    "where the cases came from and how they were chosen": tuple(
        f"task_set.{key}"
        for key in (
            "name",
            "source",
            "subset",
            "selection",
            "held_out",
            "columns.id",
            "columns.input",
            "columns.expected",
        )
    ),
    "parts of examples that are not sent": ("harness.examples.*.choices", "harness.examples.*.fields"),
}
CASES = [
    {"id": f"s{n}", "input": f"{n} + 1?", "expected": str(n + 1), "pair": f"p{n // 2}", "log": str(n % 3 + 1), "s": n}
    for n in range(4)
]


def double(number: int):
    """Twice the number."""
    return 2 * number


def a_model(provider):
    provider.script = lambda call: Fault(500) if "3 +" in call.prompt else Answer("2", reasoning="Adding.")
    workload = ek.Workload(
        "sums",
        cases=ek.load_cases(CASES, columns={"group": "pair"}),
        prompt="Work out {{ input }}",
        system="Be brief.",
        examples=[{"input": "8 + 1?", "expected": "9"}],
        tools=[ek.Tool(double).definition],
        graders=["number"],
        criteria=[{"min_pass_rate": 0.9}],
    )
    model = provider.model(temperature=0.5, max_tokens=20, seed=1, timeout=30, retries=0, price=(1, 2))
    return ek.run(workload, model, attempts=2)


def an_agent(provider):
    call_it = Answer(tool_calls=[{"name": "double", "arguments": {"number": 1}}])
    provider.script = lambda call: "2" if call.tool_results else call_it
    return ek.run(ek.Workload("sums", cases=CASES[:2], tools=[double], graders=["exact"]), provider.model())


def an_app(_):
    app = ek.App(lambda case: "2", name="adder", version="1", settings={"temperature": 0, "system_prompt": "Add."})
    return ek.run(ek.Workload("sums", cases=CASES[:2], graders=["exact"]), app)


def a_graded_recording(_):
    run = ek.run(ek.Workload("sums", cases=CASES, graders=["exact"]), ek.Recorded("log", version="3", latency_s="s"))
    run.mark("s3", True, by="Ana", note="Near enough.")
    return run


def a_recording(_):
    return ek.run(ek.Workload("sums", cases=CASES, graders=["exact"]), ek.Recorded("log", version="3", latency_s="s"))


def leaves(value, path=()):
    parts = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [leaf for key, part in parts for leaf in leaves(part, (*path, key))] or [(path, value)]


def kind_of(path):
    return ".".join("*" if isinstance(key, int) else key for key in path)


def others(value):
    """Values that might pass for this one."""
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int | float):
        return [value + 1 if isinstance(value, int) else value * 0.9 + 0.05]
    if isinstance(value, str):
        return [{"pass": "fail", "fail": "pass", "missed": "met"}.get(value, f"{value}1")]
    return ["other", 1] if value is None else [["other"] if value == [] else {"other": 1}]


def parsed(files):
    lines = {name: content.splitlines() for name, content in files.items() if name.endswith(".jsonl") and content}
    return {"record.json": json.loads(files["record.json"])} | {n: list(map(json.loads, x)) for n, x in lines.items()}


def altered(files, name, path, value):
    whole = part = parsed(files)[name]
    for key in path[:-1]:
        part = part[key]
    part.pop(path[-1]) if value is GONE else part.__setitem__(path[-1], value)
    text = json.dumps(whole) if name == "record.json" else "".join(json.dumps(line) + "\n" for line in whole)
    return files | {name: text.encode()}


def repaired(files, name, kind):
    """As a whole bundle again. A figure that was altered stays so, and any other is worked out anew."""
    stored = open_run(files, "It")
    record = stored.record
    if kind != "task_set.version":
        record["task_set"]["version"] = CaseSet(stored.cases).version
    if kind != "keys.requests":
        record["keys"]["requests"] = digest(sorted(line.get("key", "") for line in stored.replies.values()))
    if kind != "system_prompt.hash" and (text := record["system_prompt"]["text"]):
        record["system_prompt"]["hash"] = digest_bytes(text.encode())
    if kind != "prompt_key":
        record.pop("prompt_key")
        record["prompt_key"] = prompt_key(record)
    if name == "record.json" and kind.partition(".")[0] in RESULTS:
        record["export"]["id"] = export_id(evidence_files(stored))
        return files_in(bundle_of(stored))
    record["usage"] = None
    return files_in(bundle_of(freeze_all([stored], Withhold())[0]))


def told(stored):
    """What a reader goes by: the scores and the setup. A value that is left out counts as what that means."""
    facts = {part: stored.record[part] for part in (*SETUP, "score", "slices")}
    for part, key, meant in (("task_set", "holdout", False), ("time", "reused_replies", 0), ("retries", "made", 0)):
        facts[part] = {key: meant} | facts[part]
    # Without the setting, the address is taken to have come from a variable.
    facts["model"] = facts["model"] | {
        "settings": {"api_base": facts["endpoint"].get("address")} | facts["model"]["settings"]
    }
    facts |= {"stated": stored.record["export"]["score"], "cases": [case.to_json() for case in stored.cases]}
    facts |= {"graders give": score_of(grader_rows(stored)), "people give": score_of(current_rows(stored))}
    return {
        (path, json.dumps(value)) for path, value in leaves(facts) if value not in (None, [], {}, "provider default")
    }


@pytest.mark.parametrize("make", [a_model, an_agent, an_app, a_recording, a_graded_recording])
def test_no_change_to_a_score_or_the_setup_is_complete_under_the_same_id(make, provider, monkeypatch):
    # The forger has the report drawn anew, so it always matches, and drawing it is most of the time.
    monkeypatch.setattr("evalkit.evidence.export.report_page", lambda *_: "")
    run, pick = make(provider), random.Random(SEED).choice
    said, files = ek.verify(run.export("honest.zip")), files_in("honest.zip")
    honest = run_in({name: files[name] for name in files.keys() - {MANIFEST, REPORT}}, "It")
    assert (said.ok, said.complete) == (True, not honest.reviews)
    assert check_bundle(repaired(files, "cases.jsonl", ""), "It")[1].complete == said.complete
    places = {}
    for name, content in parsed(files).items():
        for path, value in leaves(content) if name == "reviews.jsonl" or not honest.reviews else ():
            places.setdefault((name, kind_of(path)), []).append((path, value))

    checked, through = 0, {}
    for (name, kind), found in places.items():
        path, value = pick(found)
        for other in (*others(value), GONE):
            with suppress(ek.EvalkitError):  # What evalkit can't even open, it does not verify.
                with distrusting("It"):
                    bundle = repaired(altered(files, name, path, other), name, kind)
                stored, findings = check_bundle(bundle, "It")
                checked += 1
                if findings.complete and stored.id == honest.id:
                    changed = {kind_of(path) for path, _ in told(stored) ^ told(honest)}
                    listed = " ".join(verification_summary(Path(), Checked([], findings, []))["always_on_trust"])
                    allowed = [start for words, starts in ON_TRUST.items() if words in listed for start in starts]
                    if honest.reviews:  # People's grades can be left out unseen, which leaves the graders' score.
                        assert score_of(current_rows(stored)) == score_of(grader_rows(honest))
                        assert "no grade by a person, and no other run, was left out" in listed
                    elif unowned := {at for at in changed if not any(f"{at}.".startswith(f"{a}.") for a in allowed)}:
                        through[f"{name} {kind} -> {'gone' if other is GONE else other}"] = sorted(unowned)
    assert not through, json.dumps(through, indent=1)
    assert checked >= len(places) * 0.9
