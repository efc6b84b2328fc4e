import sys

import inspect_ai
from inspect_ai.dataset import FieldSpec, csv_dataset
from inspect_ai.scorer import exact

url, cases_file, concurrency = sys.argv[1:]
task = inspect_ai.Task(dataset=csv_dataset(cases_file, FieldSpec(input="input", target="expected")), scorer=exact())
(log,) = inspect_ai.eval(
    task,
    model="openai-api/loopback/test-model",
    model_base_url=url,
    model_args={"api_key": "unused"},
    max_connections=int(concurrency),
    display="none",
)
print(round(log.results.scores[0].metrics["mean"].value * log.results.completed_samples))
