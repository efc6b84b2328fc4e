"""Real runs whose ratings are written out in advance."""

import evalkit as ek
from tests.support.scripted import scripted_run


def as_written(reply, case):
    return 1 if reply.text == "yes" else int(reply.text)


def rated_run(script, name="app", **options):
    """As `scripted_run`, where a digit is that rating, e is an error and any other letter breaks the grader."""
    return scripted_run(script, name, **{"graders": [as_written], "scale": (1, 5), "pass_at": 4} | options)


def judged_run(provider, rubric="The reply is helpful.", *, cases, **options):
    """The cases' `bot` column, rated by a judge at the loopback provider."""
    judge = ek.graders.Judge(provider.model(), rubric)
    workload = ek.Workload("answers", cases=cases, graders=[judge], **{"scale": (1, 5), "pass_at": 4} | options)
    return ek.run(workload, ek.Recorded("bot"))
