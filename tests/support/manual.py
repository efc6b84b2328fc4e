"""The manual's pages, and the Python examples on them."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "data" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```python( no-run)?\n(.*?)^```", re.MULTILINE | re.DOTALL)
USES_A_MODEL = re.compile(r'Model\("local"|find_topics\(')


def examples_by_page():
    """For each page that has any, the examples that can be run, as one program."""
    programs = {}
    for page in PAGES:
        if blocks := [code for no_run, code in BLOCK.findall(page.read_text(encoding="utf-8")) if not no_run]:
            programs["data" if page.parent.name == "data" else page.stem.lower()] = "\n".join(blocks)
    return programs
