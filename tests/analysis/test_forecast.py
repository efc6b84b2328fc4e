import pytest

import evalkit as ek
from evalkit.analysis.forecast import forecast
from evalkit.api.workload_settings import spec_of

# 400 bytes in one message are estimated as 104 tokens.
CASES = [{"input": f"{number:0400}", "expected": "a", "holdout": number >= 10} for number in range(12)]
MODEL = ek.Model("hosted_vllm/tested", price=(1, 10), max_tokens=50)


def lines(*models, graders=(), attempts=1):
    return forecast(spec_of(ek.Workload("w", cases=CASES, graders=graders)), models, attempts)


def test_the_cost_runs_from_the_input_alone_to_the_longest_replies():
    [line] = lines(MODEL, attempts=3)
    assert (line["calls"], line["input_tokens"], line["most_output_tokens"]) == (30, 3120, 1500)
    assert (line["least_usd"], line["most_usd"]) == pytest.approx((0.00312, 0.01812))


@pytest.mark.parametrize(
    ("model", "calls", "costs"),
    [
        (ek.Model("hosted_vllm/unpriced", max_tokens=50), 10, (None, None)),
        (ek.Model("hosted_vllm/unlimited", price=(1, 10)), 10, (pytest.approx(0.00104), None)),
        (ek.Model("local"), 10, (0, 0)),
        (ek.Recorded("expected"), 0, (0, 0)),
    ],
)
def test_unknown_is_not_free(model, calls, costs):
    [line] = lines(model)
    assert (line["calls"], line["least_usd"], line["most_usd"]) == (calls, *costs)


def test_a_judge_is_called_for_each_criterion_of_each_reply_and_reads_it():
    judge = ek.graders.Judge(ek.Model("hosted_vllm/judge", price=(1, 0), max_tokens=5), {"a": "Polite.", "b": "Brief."})
    *_, line = lines(MODEL, MODEL, graders=[judge])
    assert (line["role"], line["calls"]) == ("judge", 40)
    assert line["most_usd"] - line["least_usd"] == pytest.approx(40 * 50 / 1e6)


@pytest.mark.parametrize(("named", "expected"), [(3, [("model", 10), ("judge", 3)]), (0, [("model", 10)])])
def test_a_judge_is_counted_only_for_the_cases_that_name_it(named, expected):
    rows = [case | {"by": "judge" if at < named else "exact"} for at, case in enumerate(CASES)]
    judge = ek.graders.Judge(ek.Model("hosted_vllm/judge"), rubric="It is fine.")
    workload = ek.Workload("w", cases=ek.load_cases(rows, columns={"grader": "by"}), graders=[judge])
    assert [(line["role"], line["calls"]) for line in forecast(spec_of(workload), [MODEL], 1)] == expected
