"""The tools that a workload offers: definitions to call on paper, or functions that are really run."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import deepcopy
from functools import partial
from inspect import signature
from typing import Any

from evalkit.errors import EvalkitError
from evalkit.graders.function import source_hash
from evalkit.graders.transcript import wire_name
from evalkit.hashing import digest
from evalkit.models.parameters import checked
from evalkit.models.threads import UserCodeError, call_user_function
from evalkit.placeholders import available_columns
from evalkit.schema import ToolsRecord
from evalkit.types import Case, Json
from evalkit.wording import clip, did_you_mean, listing
from evalkit.workload.definitions import names_of, read_definitions
from evalkit.workload.tool_results import snapshot

DEFAULT_STEP_LIMIT = 10
DEFAULT_TIMEOUT = 60


class ToolError(Exception):
    """A call that did not work. The model is told the message, and may try again."""


class Tool:
    """A plain or async function that the model may call. Its signature and docstring are what the model is told.

    A parameter called `state` is hidden from the model, and gets the attempt's own copy of the workload's `state`,
    unless its hint says that it is text, as in an address.
    An exception, or no result within `timeout` seconds (60 unless given), goes back to the model as an error.

    Example:
        >>> def find_order(order_id: str, state):
        ...     '''Look up an order.'''
        ...     return state["orders"][order_id]
        >>> ek.Tool(find_order).definition["parameters"]["required"]
        ['order_id']
    """

    def __init__(
        self,
        function: Callable[..., Any],
        *,
        name: str | None = None,
        description: str | None = None,
        timeout: float | None = None,
    ) -> None:
        self._runnable = RunnableTool(function, name, description, timeout)
        self.name = self._runnable.name

    def __repr__(self) -> str:
        return f"Tool({self.name!r})"

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        """Call the function itself, so that `@ek.Tool` works as a decorator."""
        return self._runnable.function(*arguments, **named)

    @property
    def definition(self) -> Json:
        """What the model is told: the `name`, the `description` and a JSON Schema of the `parameters`."""
        runnable = self._runnable
        return {
            "name": self.name,
            "description": runnable.description,
            "parameters": deepcopy(runnable.signature.schema),
        }


def _runnable_of(tool: Tool) -> RunnableTool:
    return tool._runnable  # noqa: SLF001


class RunnableTool:
    """The function behind a `Tool`, called with a model's arguments."""

    def __init__(
        self, function: Callable[..., Any], name: str | None, description: str | None, timeout: float | None
    ) -> None:
        from evalkit.workload.signatures import Signature  # pydantic is slow to import.

        if not callable(function):
            raise EvalkitError("ek.Tool needs a function. A JSON Schema definition goes straight into tools=[…].")
        self.function = function
        self.inner = function.func if isinstance(function, partial) else function
        self.name = wire_name(str(name or getattr(self.inner, "__name__", type(self.inner).__name__)))
        if name is None and getattr(self.inner, "__name__", "") == "<lambda>":
            raise EvalkitError("A lambda has no name to call it by. Give it one: ek.Tool(function, name='find_order').")
        self.signature = Signature(function, self.name)
        self.description = self.signature.description if description is None else str(description)
        self._timeout: float = checked({"timeout": timeout}).get("timeout", DEFAULT_TIMEOUT)

    async def use(self, arguments: Json | str, state: Any) -> Any:
        if not isinstance(arguments, dict):
            raise ToolError(f"The arguments must be one valid JSON object, but were: {clip(arguments, 300)}")
        try:
            named = self.signature.checked(deepcopy(arguments))
        except Exception as error:  # Users' own validators may raise anything.
            raise ToolError(str(error)) from None
        if self.signature.takes_state:
            named["state"] = state
        try:
            async with asyncio.timeout(self._timeout):
                return await call_user_function(partial(self.function, **named))
        except TimeoutError:
            raise ToolError(f"{self.name} gave no result within {self._timeout:g} s.") from None
        except UserCodeError as error:
            raise ToolError(str(error)) from None


class Toolbox:
    """`tools` is a list of functions, a list of definitions, or the name of the column that holds each case's."""

    def __init__(
        self, tools: Any = (), *, cases: Sequence[Case] = (), state: Any = None, step_limit: int | None = None
    ) -> None:
        self._column = tools if isinstance(tools, str) else None
        given = [] if self._column is not None or tools is None else tools
        given = list(given) if isinstance(given, list | tuple) else [given]
        functions = [tool if isinstance(tool, Tool) else Tool(tool) for tool in given if callable(tool)]
        if 0 < len(functions) < len(given):
            raise EvalkitError(
                "Some of the tools are functions and some are only definitions. Give all as functions to have the "
                "model's calls carried out, or all as definitions (ek.Tool(function).definition) to grade the calls."
            )
        self._shared = read_definitions([tool.definition for tool in functions] or given)
        self._functions = {tool.name: _runnable_of(tool) for tool in functions}
        self._cases = cases
        self._state = state
        self.step_limit = DEFAULT_STEP_LIMIT if step_limit is None else step_limit
        self._check(agent_options=state is not None or step_limit is not None)

    @property
    def executes(self) -> bool:
        """Whether the model's calls are carried out, which makes each attempt a loop."""
        return bool(self._functions)

    def without_functions(self) -> Toolbox:
        """For an app or recorded replies, which bring their own loop and are asked once."""
        return Toolbox(self._shared) if self.executes else self

    def definitions(self, case: Case) -> list[Json]:
        if self._column is None:
            return self._shared
        try:
            return read_definitions(case.get(self._column))
        except EvalkitError as error:
            raise EvalkitError(f"Case {case.id}, column '{self._column}': {error}") from None

    def names(self) -> set[str]:
        """Every tool that some case is offered."""
        return {name for definitions in self._every_list() for name in names_of(definitions)}

    def arguments_of(self, name: str) -> list[str] | None:
        """None where any may be given. Also for a column of definitions, as public sets' answers stray from theirs."""
        if self._column is not None:
            return None
        schema = self._shared[names_of(self._shared).index(name)]["function"]["parameters"]
        return None if schema.get("additionalProperties", not schema["properties"]) else list(schema["properties"])

    def describe(self) -> ToolsRecord:
        """The toolbox's part of the record's `harness`. `tools_hash` covers what `tools` does not spell out."""
        if self._column is not None:
            distinct = {digest(definitions) for definitions in self._every_list()}
            return {"tools": self._column, "step_limit": None, "tools_hash": digest(sorted(distinct))}
        if not self.executes:
            return {"tools": self._shared, "step_limit": None}
        code = [source_hash(tool.inner) for tool in self._functions.values()]
        start = source_hash(self._state) if callable(self._state) else snapshot(self._state)
        return {"tools": self._shared, "step_limit": self.step_limit, "tools_hash": digest([code, start])}

    async def fresh_state(self, case: Case) -> Any:
        """What one attempt starts from, shared with no other. Raises `UserCodeError`."""
        made = self._state
        if callable(made):
            made = await call_user_function(made, *([deepcopy(case)] if _takes_a_case(made) else []))
        try:
            # Also a function's result, since `lambda case: shop` would hand every attempt the same shop.
            return deepcopy(made)
        except Exception:  # A connection, say, which the function has just opened.
            return made

    async def use(self, name: str, arguments: Json | str, state: Any) -> Any:
        """Carry out one call. Raises `ToolError`."""
        if name not in self._functions:
            known = listing(self._functions, limit=len(self._functions))
            raise ToolError(f"There is no tool called '{clip(str(name))}'. The tools are {known}.")
        return await self._functions[name].use(arguments, state)

    def _every_list(self) -> list[list[Json]]:
        return [self._shared] if self._column is None else [self.definitions(case) for case in self._cases]

    def _check(self, *, agent_options: bool) -> None:
        if agent_options and not self.executes:
            raise EvalkitError("state= and step_limit= are for tools that are run, as in tools=[ek.Tool(function)].")
        if self._state is None and (needy := [n for n, tool in self._functions.items() if tool.signature.takes_state]):
            raise EvalkitError(
                f"The tool '{needy[0]}' takes `state`, but the workload has none. Say what each attempt starts from, "
                "as in state={'orders': []}. If the model should fill it in, as in an address, write `state: str`."
            )
        if type(self.step_limit) is not int or self.step_limit < 1:
            raise EvalkitError(f"step_limit must be a whole number, 1 or more, not {self.step_limit!r}.")
        if self._column is not None and self._cases and not any(case.column(self._column) for case in self._cases):
            hint = did_you_mean(self._column, available_columns(self._cases))
            raise EvalkitError(f"tools='{clip(self._column, 40)}' names a column that the cases don't have. {hint}")
        try:
            _takes_a_case(self._state) if callable(self._state) else deepcopy(self._state)
        except Exception:
            raise EvalkitError(
                "Each attempt needs its own state. Give data that can be copied, such as a dict, or a function of "
                "the case that makes it anew, such as `def new_shop(case):`."
            ) from None


def _takes_a_case(make_state: Callable[..., Any]) -> bool:
    """False for a function or class that needs nothing. Raises `TypeError` for one that needs more than a case."""
    parameters = signature(make_state)
    with suppress(TypeError):
        parameters.bind()
        return False
    parameters.bind("case")
    return True
