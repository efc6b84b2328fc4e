import pytest

from evalkit.evidence.notebook.cell_order import advice_for

CELLS = [
    {"cell_type": "code", "source": "import evalkit as ek"},
    {"cell_type": "code", "source": "not Python at all"},
    {"cell_type": "markdown", "source": ["# Title\n", "## 3. Run"]},
    {"cell_type": "code", "source": ["def pick(local):\n", "    return local\n", "run = pick(unknown)"]},
    {"cell_type": "code", "source": "total = total + run"},
    {"cell_type": "code", "source": "later = 1"},
]


def advice(name):
    return advice_for(name, CELLS, "total = total + run\n", str)


@pytest.mark.parametrize(("name", "where"), [("ek", "a cell above"), ("run", "under “Run”"), ("pick", "under “Run”")])
def test_a_name_made_above_is_traced_to_its_cell(name, where):
    assert where in advice(name)


@pytest.mark.parametrize("name", ["rnu", "unknown", "local", "total", "later", None])
def test_running_the_cells_above_would_not_help_with_any_other(name):
    assert advice(name) is None
