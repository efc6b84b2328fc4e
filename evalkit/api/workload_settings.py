"""The settings of a `Workload`, apart from its cases so that `Cases.check` can take one."""

from copy import copy
from typing import Any, Generic, Self, TypeVar

from evalkit.graders.base import Grader
from evalkit.types import Case
from evalkit.workload.criteria import Criterion
from evalkit.workload.spec import WorkloadSpec

Value = TypeVar("Value")


class _Setting(Generic[Value]):
    """Reads and sets the spec's attribute of the same name."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, workload: "WorkloadSettings | None", owner: type) -> Value:
        value: Value = self if workload is None else getattr(spec_of(workload), self._name)  # type: ignore[assignment]
        return value

    def __set__(self, workload: "WorkloadSettings", value: Value) -> None:
        setattr(spec_of(workload), self._name, value)


class WorkloadSettings:
    name = _Setting[str]()
    prompt = _Setting[str]()
    graders = _Setting[list[Grader]]()
    objective = _Setting[str | None]()
    system = _Setting[str | None]()
    examples = _Setting[list[Case]]()
    tools = _Setting[Any]()
    state = _Setting[Any]()
    step_limit = _Setting[int | None]()
    criteria = _Setting[list[Criterion]]()
    scale = _Setting[Any]()
    pass_at = _Setting[float | None]()

    _spec: WorkloadSpec

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _spec=copy(self._spec))
        return twin


def spec_of(workload: WorkloadSettings) -> WorkloadSpec:
    return workload._spec  # noqa: SLF001
