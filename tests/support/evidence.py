"""Small runs to export, and a forger's tools."""

import base64
import io
import json
import zipfile

import nbformat
from click.testing import CliRunner

import evalkit as ek
from evalkit.cli import main
from evalkit.evidence.notebook.cells import cell_digest, is_empty
from evalkit.hashing import digest_bytes

NAMES = ("Zoë Quist", "Omar Haddad", "Mei Tanaka", "Ivo Brandt", "Lena Kovac")


def tickets():
    """`bot` passes 7 of 10, missing t0, t3 and t6. `better` passes 9."""
    cases = []
    for number in range(10):
        name, expected, other = NAMES[number % 5], *(("billing", "tech") if number % 2 else ("tech", "billing"))
        cases.append(
            {
                "id": f"t{number}",
                "input": f"This is {name}. Order {4100 + number} has given me nothing but trouble.",
                "expected": expected,
                "customer": name,
                "language": "de" if number < 4 else "en",
                "bot": f"Dear {name.split()[0]}, that is {other if number in (0, 3, 6) else expected}.",
                "better": other if number == 0 else expected,
            }
        )
    return cases


def ticket_run(model="bot", cases=None, attempts=1, holdout=False, **settings):
    settings = {"graders": ["label"], "objective": "Send each ticket to the right team."} | settings
    workload = ek.Workload("tickets", cases=cases or tickets(), **settings)
    return ek.run(workload, ek.Recorded(model) if isinstance(model, str) else model, attempts=attempts, holdout=holdout)


def command(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def files_in(bundle):
    with zipfile.ZipFile(io.BytesIO(bundle) if isinstance(bundle, bytes) else bundle) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def text_in(path):
    """Everything that a recipient could read in an export of any form."""
    if path.suffix in (".zip", ".xlsx"):
        return "\n".join(content.decode("utf-8", "replace") for content in files_in(path).values())
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".ipynb":
        notebook = json.loads(text)
        bundles = [base64.b64decode(entry.pop("bundle")) for entry in notebook["metadata"]["evalkit"]["runs"]]
        inside = [content.decode("utf-8") for bundle in bundles for content in files_in(bundle).values()]
        return "\n".join([json.dumps(notebook, ensure_ascii=False), *inside])
    return text


def forged(bundle, name, change):
    """A bundle with one file's text changed, and the manifest's hashes recomputed."""
    files = files_in(bundle)
    changed = change(files[name].decode("utf-8")).encode("utf-8")
    assert changed != files[name], "the forgery changed nothing"
    files[name] = changed
    manifest = json.loads(files["manifest.json"])
    manifest["files"] = {listed: digest_bytes(files[listed]) for listed in manifest["files"]}
    return zipped(files | {"manifest.json": json.dumps(manifest).encode()})


def edit_folder(run, name, change):
    """Change a file of a run where it is stored."""
    path = run.path / name
    path.write_text(change(path.read_text(encoding="utf-8")), encoding="utf-8")


def edited_lines(edit):
    """`edit` takes the list of a file's lines, and gives those to keep."""
    return lambda text: "".join(json.dumps(line) + "\n" for line in edit(list(map(json.loads, text.splitlines()))))


def edited_json(edit):
    def change(text):
        value = json.loads(text)
        edit(value)
        return json.dumps(value)

    return change


def edited_line(number, edit):
    def change(text):
        lines = text.splitlines()
        lines[number] = edited_json(edit)(lines[number])
        return "\n".join(lines) + "\n"

    return change


def save_notebook(path, *cells):
    """A cell that starts with `# ` is Markdown."""
    make = {True: nbformat.v4.new_markdown_cell, False: nbformat.v4.new_code_cell}
    nbformat.write(nbformat.v4.new_notebook(cells=[make[cell.startswith("# ")](cell) for cell in cells]), path)
    return path


def forge_notebook(source, target, edit):
    """A copy with an edit, and the cells' hashes recomputed."""
    notebook = nbformat.read(source, as_version=4)
    edit(notebook)
    notebook.metadata.evalkit.cells = [cell_digest(cell) for cell in notebook.cells if not is_empty(cell)]
    nbformat.write(notebook, target)
    return target
