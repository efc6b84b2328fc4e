import csv
import sys
from pathlib import Path

from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import EqualsExpected

url, cases_file, concurrency = sys.argv[1:]
agent = Agent(OpenAIChatModel("test-model", provider=OpenAIProvider(base_url=url, api_key="unused")))
with Path(cases_file).open(encoding="utf-8") as stream:
    cases = [Case(inputs=row["input"], expected_output=row["expected"]) for row in csv.DictReader(stream)]


async def answer(text):
    return (await agent.run(text)).output


dataset = Dataset(name="echo", cases=cases, evaluators=[EqualsExpected()])
report = dataset.evaluate_sync(answer, max_concurrency=int(concurrency), progress=False)
print(sum(case.assertions["EqualsExpected"].value for case in report.cases))
