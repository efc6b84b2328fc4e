import ast
import re
import subprocess
import sys
from collections import defaultdict
from graphlib import TopologicalSorter
from typing import NotRequired

import grimp

from evalkit.schema import DecidedEntry
from evalkit.ui.registry import shared_views
from evalkit.validation import figure_keys


def test_no_modules_import_each_other_in_a_ring():
    graph = grimp.build_graph("evalkit", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) - {module} for module in graph.modules}
    assert set(TopologicalSorter(imports).static_order()) == graph.modules


def test_a_class_name_stands_for_one_thing(repository):
    homes = defaultdict(list)
    for file in (repository / "evalkit").rglob("*.py"):
        for node in ast.parse(file.read_bytes()).body:
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                homes[node.name].append(file.relative_to(repository).as_posix())
    assert {name: files for name, files in homes.items() if len(files) > 1} == {}


def test_every_view_of_runs_is_registered(repository):
    source = "".join(file.read_text(encoding="utf-8") for file in (repository / "evalkit").rglob("*.py"))
    # These rest on code or on calls that no export carries, and "other" marks a view that could not be drawn again.
    not_from_exports = {"probe", "rubrics", "other"}
    assert set(re.findall(r'(?:"view": |\bview=)"(\w+)"', source)) - not_from_exports == set(shared_views())


def test_a_new_figure_in_a_stored_line_is_found_by_its_type():
    class Line(DecidedEntry):
        words: NotRequired[int | None]
        quoted: NotRequired[list[str]]

    assert set(figure_keys(Line)) == {"passed", "score", "unsure", "rating", "words"}


def test_what_a_run_needs_is_imported_without_the_slow_libraries():
    slow = "{'pydantic', 'pandas', 'scipy', 'litellm', 'altair', 'ipywidgets'}"
    code = f"import sys; from evalkit import Model, Workload, run; print({slow} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
