"""A user's pipeline goes through the same run, review, comparison and record as a model."""

import asyncio
import threading

import httpx

import evalkit as ek

NOTES = ["Returns take 30 days.", "Delivery takes 3 days.", "Repairs take 10 days."]
CASES = [
    {"id": note.split()[0], "input": f"{note.split()[0]}: how long?", "expected": note.split()[2]} for note in NOTES
]
WORKLOAD = ek.Workload("help desk", cases=CASES, graders=["number"])


def retrieval(passages):
    def answer(case):
        found = [note for note in NOTES[:passages] if note.startswith(case.id)]
        return ek.Reply(found[0] if found else "About 1 day.", input_tokens=20 * passages, cost_usd=0.001)

    return ek.App(answer, name="retrieval", version="1", settings={"passages": passages, "temperature": 0})


def test_two_settings_of_a_pipeline_are_run_reviewed_compared_and_recorded():
    few, many = ek.run(WORKLOAD, retrieval(1)), ek.run(WORKLOAD, retrieval(3))
    assert few.review().selection["case_id"].tolist() == ["Delivery", "Repairs"]
    comparison = ek.compare(few, many)
    assert comparison.gained == ["Delivery", "Repairs"]
    same = comparison.inputs["same"]
    assert (same["model"], same["harness"], same.isna()["decoding"]) == (True, False, True)
    record = ek.load_run(many.export("many.zip")).record
    assert record["model"]["settings"]["settings"] == {"passages": 3, "temperature": 0}
    assert record["model"]["not_reported"] == ["endpoint", "budget", "system_prompt"]
    assert (record["usage"]["input_tokens"], record["usage"]["output_tokens"]) == (180, None)
    assert "not reported" in many._repr_mimebundle_()["text/html"]
    few.mark("Repairs", True, by="Kim")
    assert few.score.passed == 2


def test_an_exception_or_a_hang_is_one_cases_error_and_only_those_are_asked_again():
    release, asked = threading.Event(), []

    def answer(case):
        asked.append(case.id)
        if case.id == "Delivery" and not release.is_set():
            raise ConnectionError("index is down")
        if case.id == "Repairs":
            release.wait()
        return case.expected

    app = ek.App(answer, version="1", timeout=1)
    results = ek.run(WORKLOAD, app).results
    release.set()
    assert results.cause.fillna("").tolist() == ["", "app_error", "timeout"]
    assert "ConnectionError: index is down" in results.reason[1]
    assert ek.run(WORKLOAD, app).score.passed == 3
    assert asked.count("Returns") == 1


def test_an_async_client_of_an_http_service_works_under_a_running_loop(provider):
    provider.script = lambda call: next(note for note in NOTES if note.startswith(call.prompt.split(":")[0]))

    async def service(case):
        async with httpx.AsyncClient(trust_env=False) as client:
            body = {"messages": [{"role": "user", "content": case.input}]}
            return (await client.post(f"{provider.url}/ask", json=body)).json()["choices"][0]["message"]["content"]

    async def as_in_a_notebook():
        return ek.run(WORKLOAD, ek.App(service))

    assert asyncio.run(as_in_a_notebook()).score.passed == 3
