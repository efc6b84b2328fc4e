import sys

import evalkit as ek

url, cases_file, concurrency = sys.argv[1:]
workload = ek.Workload("echo", cases=cases_file, graders="exact")
run = ek.run(workload, ek.Model("openai/test-model", api_base=url), concurrency=int(concurrency))
print(run.score.passed, run.record["usage"]["median_latency_s"])
