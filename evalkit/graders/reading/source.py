"""Finding the Python solution in a reply. Nothing here runs it."""

import ast
import re
import textwrap
import warnings
from collections.abc import Iterator

_FILE_NAME = "<evalkit-source>"
_LONGEST = 200_000
_MOST_BLOCKS = 50
_TRIMS = 4
_FENCE = re.compile(r"^([ \t]{0,12})(?:`{3,9}|~{3,9})[ \t]?([\w+#-]{0,20}).{0,80}$\n?", re.MULTILINE)
_PYTHON = ("", "python", "python3", "py", "py3", "ipython")
_TAGS = re.compile(r"^\[/?(?:BEGIN|DONE|PYTHON)\]|^</?code>", re.MULTILINE)
_CODE_STARTS = re.compile(r"^(?:def |async def |class |import \w|from [\w.]{1,99} import |@\w)", re.MULTILINE)
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_SET_UP = (ast.Import, ast.ImportFrom, ast.Assign, ast.AnnAssign)

# Python warns of such things as "\d" as it parses, and a model's code is not the user's to fix.
warnings.filterwarnings("ignore", module=_FILE_NAME)


def parsed(source: str) -> ast.Module | None:
    """The syntax tree of a whole program. A function's body alone, with its bare `return`, is none."""
    try:
        if len(source) <= _LONGEST:
            compile(source, _FILE_NAME, "exec", dont_inherit=True)
            return ast.parse(source, _FILE_NAME)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        pass
    return None


def python_literal(source: str) -> object:
    """The value of a dict, list or other literal, or None."""
    try:
        return ast.literal_eval(ast.parse(source, _FILE_NAME, "eval")) if len(source) <= _LONGEST else None
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return None


def solution_in(text: str, question: str) -> tuple[str, ...]:
    """The source to run, in pieces. Where the question is itself code, the reply may complete it or rely on it."""
    text = _TAGS.sub("", text.replace("\r\n", "\n"))
    blocks = [block for block in _blocks(text) if block.strip()][:_MOST_BLOCKS]
    stub = question if _CODE_STARTS.search(question) and parsed(f"{question.rstrip()}\n    pass") else ""
    if stub and (completed := _completion(stub, blocks)):
        return (completed,)
    programs = [program for block in blocks if (program := _program(block))]
    trees = [(program, tree) for program in programs if (tree := parsed(program))]
    last = max((place for place, (_, tree) in enumerate(trees) if _defines(tree)), default=None)
    if last is None:
        # Broken code is run all the same, so that the reason can quote Python's own error.
        broken = [block for block in blocks if _CODE_STARTS.search(textwrap.dedent(block))]
        chosen = broken[-1:] or [program for program, tree in trees if _does_something(tree)][:1]
    else:
        chosen = [
            program
            for place, (program, tree) in enumerate(trees)
            if _defines(tree) or (place < last and all(isinstance(node, _SET_UP) for node in tree.body))
        ]
    return (*([stub] if chosen and stub and parsed(stub) else []), *chosen)


def _blocks(text: str) -> Iterator[str]:
    """Each fenced block of Python, closed or not; or else the text itself."""
    fences = list(_FENCE.finditer(text))
    # A reply that continues a prompt's open block has only the closing fence.
    if len(fences) % 2 and not fences[0][2] and _looks_like_code(text[: fences[0].start()]):
        yield text[: fences.pop(0).start()]
    elif not fences:
        yield text
    for place in range(0, len(fences), 2):
        opening = fences[place]
        end = fences[place + 1].start() if place + 1 < len(fences) else len(text)
        if opening[2].lower() in _PYTHON:
            yield re.sub(rf"(?m)^{opening[1]}", "", text[opening.end() : end])


def _looks_like_code(text: str) -> bool:
    return bool(_CODE_STARTS.search(text)) or text.lstrip("\n").startswith(("  ", "\t"))


def _completion(stub: str, blocks: list[str]) -> str | None:
    """The question with the reply as the body of its last function."""
    if not blocks or any(_defines(tree) for block in blocks if (tree := parsed(block)) and block is not blocks[0]):
        return None
    body = blocks[0].lstrip("\n")
    names = re.findall(r"(?m)^(?:async )?def (\w+)", stub)
    if names and re.search(rf"(?m)^[ \t]{{0,12}}(?:async )?def {names[-1]}\b", body):
        return None
    indented = body.startswith((" ", "\t"))
    if not indented and not re.search(r"\b(?:return|yield)\b", body):
        return None
    # Spreadsheets and chat models drop the indent of the first line, or of every line.
    for attempt in (
        [body] if indented else [] if _defines(parsed(body)) else [textwrap.indent(body, "    "), f"    {body}"]
    ):
        if program := _longest_program(f"{stub.rstrip()}\n{attempt}", len(stub.rstrip()) + 1):
            return program
    return None


def _program(block: str) -> str | None:
    """The block as a program, without any prose before or after it."""
    block = textwrap.dedent(block)
    if parsed(block):
        return block
    start = _CODE_STARTS.search(block)
    return _longest_program(block[start.start() :], 0) if start else None


def _longest_program(source: str, shortest: int) -> str | None:
    """Cut off what follows the code: prose, or the start of something that the model never finished."""
    for _ in range(_TRIMS):
        if len(source) > _LONGEST or not source[shortest:].strip():
            return None
        try:
            ast.parse(source, _FILE_NAME)
            return source if parsed(source) else None
        except SyntaxError as error:
            lines = source.split("\n")[: error.lineno or 0]
        except (ValueError, RecursionError, MemoryError):
            return None
        cut = max((place for place, line in enumerate(lines) if line[:1].strip()), default=0)
        source = "\n".join(lines[:cut])
    return None


def _defines(tree: ast.Module | None) -> bool:
    """Whether it defines anything besides tests and a demonstration."""
    return tree is not None and any(
        (isinstance(node, _DEFINITIONS) and not _is_usage(node))
        or (isinstance(node, ast.Assign) and isinstance(node.value, ast.Lambda))
        for node in tree.body
    )


def _is_usage(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> bool:
    if isinstance(node, ast.ClassDef):
        return node.name.startswith("Test") or any(ast.unparse(base).endswith("TestCase") for base in node.bases)
    return (node.name == "main" or node.name.startswith("test")) and not node.args.args


def _does_something(tree: ast.Module) -> bool:
    """A lone word, such as "Sorry", parses as Python too."""
    return any(not isinstance(node, ast.Expr) or isinstance(node.value, ast.Call) for node in tree.body)
