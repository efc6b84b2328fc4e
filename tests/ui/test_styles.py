import re
from collections import defaultdict

from evalkit.ui.render import PACKAGE, SHARED_STYLES


def selectors(sheet):
    """The classes in each of a sheet's selectors."""
    css = re.sub(r"/\*.*?\*/", "", sheet.read_text(encoding="utf-8"), flags=re.DOTALL)
    listed = (one for rule in re.findall(r"([^{}]+)\{", css) for one in re.split(r",(?![^(]*\))", rule))
    return [set(re.findall(r"\.(ek[\w-]*)", selector)) for selector in listed]


def test_no_two_views_style_one_class_since_a_notebook_applies_every_sheet_to_every_output():
    shared = set().union(*selectors(PACKAGE / SHARED_STYLES))
    found = [(sheet.parent.name, names - shared) for sheet in PACKAGE.glob("*/*.css") for names in selectors(sheet)]
    users, stylers = defaultdict(set), defaultdict(set)
    for folder, names in found:
        for name in names:
            users[name].add(folder)
    for folder, names in found:
        # A feature may adjust a shared part inside an element that only it has.
        for name in names if all(len(users[name]) > 1 for name in names) else ():
            stylers[name].add(folder)
    assert {name: folders for name, folders in stylers.items() if len(folders) > 1} == {}
