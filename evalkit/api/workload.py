"""`Workload`."""

from typing import Any, Self

from evalkit.api.cases import Cases, case_set, load_cases, unwrapped
from evalkit.api.workload_settings import WorkloadSettings
from evalkit.cases.sources import read_examples
from evalkit.preview.workload import workload_html, workload_output, workload_shown, workload_text
from evalkit.ui.render import MimeBundle, View
from evalkit.workload.benchmarks import benchmark_workload
from evalkit.workload.spec import DEFAULT_PROMPT, WorkloadSpec


class Workload(WorkloadSettings, View):
    """The test: what is asked, and how it is graded. Displaying it shows the messages for the first case.

    `cases` is whatever `load_cases` takes. `prompt` and `system` may name any column as `{{ column }}`; nothing else
    is added to them. `examples` are solved cases, or `(input, answer)` pairs, shown to the model before each case.
    With no `graders`, a person grades every reply in `run.review()`. `objective` says in a sentence what the test
    is for, and `criteria` are the `Criterion`s that a run must meet.

    With a `scale`, such as `(1, 5)` or `{1: "Useless", 3: "Needs edits", 5: "Ready to send"}`, judges, people and
    functions give ratings. A reply passes from `pass_at` up, which is three quarters of the way unless given.

    `tools` are JSON Schema definitions, or the name of the column that holds each case's. Given as functions or
    `Tool`s they are really run: the model loops until it answers or has had `step_limit` turns (10 unless given), and
    each attempt starts from its own copy of `state`, which is data or a function of the case.

    Example:
        >>> cases = ek.load_cases("data/tickets.csv")
        >>> workload = ek.Workload("tickets", cases=cases, prompt="Which team?\\n{{ input }}", graders=["label"])
    """

    def __init__(
        self,
        name: str,
        *,
        cases: Any,
        prompt: str = DEFAULT_PROMPT,
        graders: Any = (),
        objective: str | None = None,
        system: str | None = None,
        examples: Any = (),
        tools: Any = (),
        state: Any = None,
        step_limit: int | None = None,
        criteria: Any = (),
        scale: Any = None,
        pass_at: float | None = None,
    ) -> None:
        self._cases = load_cases(cases)
        self._spec = WorkloadSpec(
            name,
            cases=case_set(self._cases),
            prompt=prompt,
            graders=graders,
            objective=objective,
            system=system,
            examples=read_examples(unwrapped(examples)),
            tools=tools,
            state=state,
            step_limit=step_limit,
            criteria=criteria,
            scale=scale,
            pass_at=pass_at,
        )

    @property
    def cases(self) -> Cases:
        if case_set(self._cases) is not self._spec.cases:  # A correction in the review replaces them.
            self._cases = Cases(self._spec.cases)
        return self._cases

    @cases.setter
    def cases(self, cases: Any) -> None:
        self._cases = load_cases(cases)
        self._spec.cases = case_set(self._cases)

    @classmethod
    def benchmark(
        cls,
        name: str,
        *,
        n: int | None = None,
        seed: int = 0,
        subset: str | None = None,
        revision: str | None = None,
        source: Any = None,
    ) -> Self:
        """A public benchmark with its usual prompt and grader: gsm8k, mmlu, arc, bbh or humaneval.

        `n` draws a seeded sample. `source` is another copy of the data set: a hub address, a folder or a `Dataset`.
        `subset` and `revision` are as in `load_cases`.

        Example:
            >>> workload = ek.Workload.benchmark("gsm8k", n=50)  # doctest: +SKIP
        """
        ready = benchmark_workload(name, n=n, seed=seed, subset=subset, revision=revision, source=source)
        return cls(ready.name, cases=ready.cases, prompt=ready.prompt, graders=ready.graders)

    def _html(self) -> str:
        return workload_html(workload_shown(self._spec))

    def _text(self) -> str:
        return workload_text(self._spec)

    def _repr_mimebundle_(self, **_: object) -> MimeBundle:
        return workload_output(workload_shown(self._spec))


def as_workload(spec: WorkloadSpec) -> Workload:
    workload = object.__new__(Workload)
    vars(workload).update(_spec=spec, _cases=Cases(spec.cases))
    return workload
