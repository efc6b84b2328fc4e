import ast
from collections import defaultdict
from graphlib import TopologicalSorter

import grimp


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
