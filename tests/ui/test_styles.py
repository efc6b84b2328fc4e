import re
from collections import defaultdict

from evalkit.ui.render import PACKAGE, SHARED_STYLES


def classes(sheet):
    return set(
        re.findall(r"\.(ek[\w-]+)", re.sub(r"/\*.*?\*/", "", sheet.read_text(encoding="utf-8"), flags=re.DOTALL))
    )


def test_no_two_views_style_one_class_since_a_notebook_applies_every_sheet_to_every_output():
    shared, sheets = classes(PACKAGE / SHARED_STYLES), defaultdict(list)
    for sheet in sorted(PACKAGE.glob("*/*.css"), key=lambda sheet: sheet.name):
        for name in classes(sheet) - shared:
            sheets[name].append(sheet.name)
    assert {name: found for name, found in sheets.items() if len(found) > 1} == {}
