import re

import evalkit as ek
from tests.support.scripted import hedging, numbered_cases, scripted_run


def text_of(html):
    return " ".join(re.sub(r"<style>.*?</style>|<[^>]*>", " ", html, flags=re.DOTALL).split())


def in_view(run):
    """The card's words with every fold closed."""
    html = run._repr_mimebundle_()["text/html"]
    innermost = re.compile(r"<details><summary>((?:(?!<details).)*?)</summary>(?:(?!<details).)*?</details>", re.DOTALL)
    while innermost.search(html):
        html = innermost.sub(r"\1", html)
    return text_of(html)


def sliced_run(script, **options):
    return scripted_run(script, cases=numbered_cases(6, language=["en", "es"] * 3), cost=0.01, **options)


def test_a_clean_run_shows_its_score_and_folds_the_rest():
    run = sliced_run(["11", "11", "11", "11", "10", "00"])
    shown, whole = in_view(run), text_of(run._repr_mimebundle_()["text/html"])
    assert "9 of 12 attempts passed (75%) On cases like these, expect" in shown
    assert "By slice : language Between attempts : 1 of 6 cases inconsistent Run details" in shown
    assert len(shown.split()) < 80
    for detail in ("Weakest first", "pass^2", "Token limits"):
        assert detail in whole
        assert detail not in shown


def test_doubts_and_criteria_are_never_folded():
    run = sliced_run("111Ye0", graders=[hedging], criteria=[ek.Criterion(min_pass_rate=0.9)])
    run.mark("c1", False)
    above_the_figures, _, rest = in_view(run).partition("Cost per pass")
    for doubt in ("1 grade is unsure", "Had the 1 error passed", "This counts people's grades"):
        assert doubt in above_the_figures.replace("&#39;", "'")
    assert "missed At least 90% pass" in rest


def test_the_report_lays_the_card_open_under_headings():
    report = sliced_run(["11", "11", "11", "11", "10", "00"]).export("report.html").read_text(encoding="utf-8")
    assert {"By slice", "Between attempts", "Run details"} <= set(re.findall(r"<h4>(.*?)</h4>", report))


def test_the_note_on_ungraded_replies_follows_peoples_grades():
    def broken(reply, case):
        if reply.text != "yes":
            raise ValueError("No idea.")
        return True

    run = scripted_run("1ab", graders=[broken])
    assert "2 replies could not be graded" in repr(run)
    run.mark("c2", True)
    assert "1 not graded" in repr(run) and "1 reply could not be graded" in repr(run)
    run.mark("c3", False)
    assert "could not be graded" not in repr(run)
