import json
import random

import pytest
from click.testing import CliRunner

import evalkit as ek
from evalkit.api.cases import case_set
from evalkit.cases.checks import run_warnings
from evalkit.cli import main
from tests.support.cases import png, write

KEY = "sk-" + "a1B2" * 8
WORDS = ["apple", "river", "cloud", "stone", "tiger", "piano", "candle", "window", "garden", "pencil"]


def found(rows, **options):
    """Each kind of finding, with the positions of its cases."""
    rows = [dict(zip(("input", "expected"), row, strict=True)) if isinstance(row, tuple) else row for row in rows]
    cases = ek.load_cases([{"id": at, **row} for at, row in enumerate(rows)], **options)
    table = cases.check().findings
    return {kind: list(map(int, ids)) for kind, ids in zip(table.kind, table.case_ids, strict=True) if ids}


def test_each_fault_in_the_sample_workbook_is_found_and_nothing_else(repository):
    table = ek.load_cases(repository / "data/expenses.xlsx").check().findings
    assert dict(zip(table.kind, table.case_ids, strict=True)) == {
        "conflict": ["00415", "00422"],
        "blank_expected": ["00442"],
        "impossible_expected": ["00424"],
        "duplicate": ["00403", "00411"],
        "spelling": ["00413", "00429"],
        "near_duplicate": ["00426", "00438"],
        "given_away": ["00434"],
        "personal_data": ["00417"],
        "thin_slice": [],
    }


def test_one_question_on_two_images_or_with_other_options_is_no_duplicate():
    write("a.png", png())
    write("b.png", png("blue"))
    assert found([{"input": "Total?", "expected": n, "scan": f"{name}.png"} for n, name in enumerate("ab")]) == {}
    assert found([{"input": "Odd one?", "expected": "A", "choices": [word, "x"]} for word in WORDS[:2]]) == {}


def test_a_column_that_the_prompt_reads_tells_inputs_apart():
    cases = ek.load_cases([{"input": "Total?", "expected": n, "page": word} for n, word in enumerate(WORDS[:2])])
    assert not cases.check().ok
    assert cases.check(ek.Workload("w", cases=cases, prompt="{{ page }} {{ input }}")).ok
    assert len(run_warnings(case_set(cases))) == 1
    assert run_warnings(case_set(cases), reads=["page"]) == []


def test_a_shared_opening_does_not_make_near_duplicates():
    assert (
        found([("Read the following with care, and say which team takes it: " + word, word[0]) for word in WORDS]) == {}
    )


def test_near_duplicates_are_found_in_a_large_set():
    letters = random.Random(0)
    rows = [("".join(letters.choices("abcdefgh", k=40)), "x") for _ in range(2_499)]
    rows += [("z" + rows[7][0], "x"), (rows[9][0] + "z", "x")]
    assert found(rows)["near_duplicate"] == [7, 2499, 9, 2500]


@pytest.mark.parametrize(
    ("expected", "fine"), [("B", True), ("(b)", True), ("Blue", True), ("B. blue", True), ("E", False), ("2", False)]
)
def test_an_answer_must_be_among_the_options(expected, fine):
    assert (found([{"input": "Sky?", "expected": expected, "choices": ["red", "blue"]}]) == {}) == fine


def test_rows_that_are_not_what_they_seem():
    closed = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    rows = [("At the cafÃ©", "a"), (closed, "b"), ("Total", "c")]
    assert found(rows) == {"garbled": [0], "nothing_asked": [1], "total_row": [2]}


def test_an_answer_column_that_was_not_recognised_is_pointed_out():
    cases = ek.load_cases("input,Correct,Topic\na,b,c\n")
    for shown in (repr(cases), repr(cases.check())):
        assert "If the answers are in 'Correct' or 'Topic'" in shown


def test_a_word_among_numbers_and_a_spreadsheet_error():
    rows = [(word, f"${n}.50") for n, word in enumerate(WORDS[:8])] + [("p", "ask Ana"), ("q", "#REF!")]
    assert found(rows) == {"impossible_expected": [9], "odd_expected": [8]}


@pytest.mark.parametrize(
    ("usual", "other", "same"),
    [
        *(("not urgent", other, True) for other in ("Not Urgent", "not_urgent", "not urgent ", "not urgnet")),
        *[("typical", "atypical", False), ("Plan A", "Plan B", False), ("level 1", "level 2", False)],
        *[("cat", "car", False), ("1.5", "15", False), ("C", "C++", False)],
    ],
)
def test_labels_that_differ_only_in_spelling(usual, other, same):
    assert ("spelling" in found([("p", usual), ("q", usual), ("r", other)])) == same


def test_an_answer_is_given_away_only_where_the_other_labels_are_not_named():
    rows = [("A billing matter", "billing"), ("Is it billing or shipping?", "shipping"), ("Rebilling", "billing")]
    assert found([*rows, ("6 x 7? Answer: 42", "42"), ("What is 1420 / 10?", "142")]) == {"given_away": [0, 3]}


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("ana@example.com", "personal_data"),
        ("4111 1111 1111 1111", "personal_data"),
        ("GB82 WEST 1234 5698 7654 32", "personal_data"),
        ("+44 20 7946 0958", "personal_data"),
        ("(202) 555-0143", "personal_data"),
        (KEY, "secret"),
        ("password: hunter2hunter2", "secret"),
        ("order 4111 1111 1111 1112 on 2026-03-02 for 1,234,567.00; my password is wrong", None),
    ],
)
def test_sensitive_text_is_found_and_never_repeated(text, kind):
    report = ek.load_cases([{"input": f"See {text} please", "expected": "x"}]).check()
    assert list(report.findings.kind) == ([kind] if kind else [])
    assert text not in json.dumps(report._repr_mimebundle_())


def test_the_report_gives_the_baseline_the_slices_and_the_reach():
    rows = [
        {"input": f"{a} {b}" * 2, "expected": "no" if at < 15 else "yes", "topic": "rare" if at < 2 else "usual"}
        for at, (a, b) in enumerate(zip(WORDS * 2, [*WORDS[1:], *WORDS[3:], *WORDS], strict=False))
    ]
    report = ek.load_cases(rows).check()
    for said in (
        "'no', would pass 15 of 20 (75%)",
        "topic 'rare' (2)",
        "58% to 92%",
        "true rate of 84%",
        "14%",
        "30 points",
    ):
        assert said in repr(report)
    assert 'alt="Cases by topic: usual 18, rare 2."' in report._repr_mimebundle_()["text/html"]


def test_an_example_that_is_also_a_case():
    cases = ek.load_cases(
        [{"input": "Where is my parcel? It is late.", "expected": "a"}, {"input": "b", "expected": "c"}]
    )
    for leak in ({"examples": [("where is my parcel?  It is late.", "a")]}, {"system": f"Such as: {cases[0].input}"}):
        table = cases.check(ek.Workload("w", cases=cases, **leak)).findings
        assert list(table.case_ids[table.kind == "example_is_case"]) == [[cases[0].id]]


def test_no_view_shows_a_holdout_and_text_stays_text():
    rows = [
        {"id": "1", "input": "<script>x</script>", "expected": "tbd", "holdout": "no"},
        {"id": "2", "input": "PRIVATE ana@example.com", "expected": "PRIVATE", "topic": "PRIVATE", "holdout": "yes"},
    ]
    cases = ek.load_cases(rows)
    newer = [row | {"input": row["input"] + " <b>"} for row in rows]
    for view in (cases, cases.check(), cases.diff(newer), ek.Cases().diff(cases), cases.edit()):
        shown = json.dumps(view._repr_mimebundle_())
        assert "PRIVATE" not in shown
        assert "&lt;script&gt;" in shown
        assert "<script>" not in shown.partition('"text/plain"')[0]


def test_a_diff_lists_what_changed_by_case():
    before = ek.load_cases("input,expected\nWhere is my parcel now?,a\nRefund me,b\nSame,7\nGone,d\n")
    after = ek.load_cases(
        [
            {"input": i, "expected": e}
            for i, e in (("Same", 7), ("Where's my parcel now?", "a"), ("Refund me", "c"), ("New one", "e"))
        ]
    )
    diff = before.diff(after)
    assert (diff.changed, diff.added, diff.removed) == ([after[1].id, after[2].id], [after[3].id], [before[3].id])
    assert "2 changed, 1 added, 1 removed, 1 unchanged" in repr(diff)
    assert "<del>b</del> <ins>c</ins>" in diff._repr_mimebundle_()["text/html"]


def check(*arguments):
    return CliRunner().invoke(main, ["check", *map(str, arguments)])


def test_the_command_checks_a_case_file():
    write("a.csv", "Ask,Gold\na,1\nb,tbd\n")
    assert check("a.csv").exit_code == 2
    result = check("a.csv", "--column", "input=Ask")
    assert (result.exit_code, "(row 3)" in result.output) == (0, True)
    assert "(rows )" not in check(write("b.csv", "input\na\n")).output
    strict = check("a.csv", "--column", "input=Ask", "--strict", "--json")
    assert (strict.exit_code, json.loads(strict.output)["findings"][0]["kind"]) == (1, "impossible_expected")


@pytest.mark.parametrize(
    "text", ["- {input: a, expected: tbd}", "name: x\ncases:\n  # Mine\n  - {input: a, expected: tbd}"]
)
def test_the_command_tells_yaml_cases_from_a_workload(text):
    assert check(write("cases.yaml", text)).exit_code == 0
    result = check(write("w.yaml", "cases: cases.yaml\ngraders: [number]\n"))
    assert (result.exit_code, "A run would be refused" in result.output) == (2, True)


def test_what_pandas_and_spreadsheets_do_to_a_value_is_found():
    rows = [("Who?", "['UK', 'Britain']"), ("Account?", "1.23457E+15"), ("#REF!", "x"), ("Avogadro?", "6.02E+23")]
    findings = found([*rows, ("Where?", '["UK", "Britain"]'), ("Says?", "[citation needed]")])
    assert (findings["unread_list"], findings["sheet_damage"]) == ([0], [1, 2])


def test_an_option_given_twice_is_found():
    rows = [{"input": "Symbol of cobalt?", "choices": choices} for choices in (["Co", "CO"], ["Co", "Co "])]
    assert found(rows)["repeated_option"] == [1]


def test_a_misspelt_slice_is_shown_beside_its_case():
    rows = [{"input": word, "region": "north" if word == "river" else "North"} for word in WORDS]
    assert 'river</td><td dir="auto">north<' in ek.load_cases(rows).check()._repr_mimebundle_()["text/html"]


def test_long_inputs_that_differ_only_at_both_ends_are_near_duplicates():
    rng = random.Random(0)
    bodies = ["".join(rng.choices("abcdefghijklmnop  ", k=5_000)) for _ in range(30)]
    inputs = [*bodies, "z" * 70 + bodies[3][70:-70] + "z" * 70]
    findings = ek.load_cases([{"id": f"c{n}", "input": text} for n, text in enumerate(inputs)]).check().findings
    assert findings.set_index("kind")["case_ids"]["near_duplicate"] == ["c3", "c30"]
