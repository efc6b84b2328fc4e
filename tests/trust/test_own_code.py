import json
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import evalkit as ek
from tests.support.evidence import command
from tests.support.form import FormUser
from tests.support.gate import FILE, gate, runs, write_project

APP, GRADER = {"app": "team_app:answer", "version": 1}, {"python": "team_checks:is_right"}
IMPORTED = Path("imported")
TELLS = "import pathlib\npathlib.Path('imported').touch()\nprint('Loading')\n"


def write(name, code, folder=FILE.parent):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(code, encoding="utf-8")


def forget_modules():
    for name in [name for name in sys.modules if name.startswith("team_")]:
        del sys.modules[name]
    IMPORTED.unlink(missing_ok=True)


@pytest.fixture(autouse=True)
def _project(_own_folder, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    write_project(3, models=[APP], graders=[GRADER])
    write("team_app.py", f"{TELLS}def answer(case):\n    print('Asked')\n    return case.input\n")
    write("team_checks.py", f"{TELLS}async def is_right(reply, case):\n    return reply.text == case.expected\n")
    yield
    forget_modules()


def passed(*flags):
    return [(run["score"]["passed"], run["reused"]["replies"]) for run in runs("--trust", *flags)]


@pytest.mark.parametrize("keys", [{"models": [APP]}, {"models": [{"recorded": "input"}], "graders": [GRADER]}])
def test_nothing_is_imported_without_approval(keys, monkeypatch):
    write_project(3, **keys)
    monkeypatch.setattr("click.testing._NamedTextIOWrapper.isatty", lambda _: True, raising=False)
    refused, checked = gate(), command("check", FILE)
    assert (refused.exit_code, "--trust" in refused.stderr) == (2, True)
    assert (checked.exit_code, "! Runs the " in checked.stdout) == (0, True)
    form = ek.setup(FILE)
    assert "team_" in repr(form)
    for use in (form.run, lambda: form.workload, lambda: form.models):
        with pytest.raises(ek.EvalkitError, match="not yet approved"):
            use()
    assert not IMPORTED.exists()


def test_trust_runs_it_once_and_what_it_prints_stays_out_of_the_json():
    assert (passed(), passed(), passed("--fresh"), gate().exit_code) == ([(3, 0)], [(3, 3)], [(3, 0)], 2)


@pytest.mark.slow
def test_evidence_runs_none_of_it_even_beside_the_code(provider):
    write_project(3, models=[APP, provider.settings()], graders=[GRADER])
    bundles = [ek.load_run(run["path"]).export(f"{n}.zip") for n, run in enumerate(runs("--trust"))]
    forget_modules()
    for bundle in bundles:
        assert (command("verify", bundle).exit_code, command("rerun", bundle, "-y").exit_code) == (0, 2)
        assert ek.load_run(bundle).score.passed == 3
    assert not IMPORTED.exists()


def test_an_app_cannot_be_capped_and_is_not_called():
    result = gate("--trust", "--max-cost", "1")
    assert (result.exit_code, "makes its own calls" in result.stderr, "Asked" in result.stderr) == (2, True, False)


def test_an_app_is_no_judge():
    write_project(3, models=[{"recorded": "input"}], graders=[{"judge": {"model": APP, "rubric": "Right?"}}])
    assert ("can't be named here" in gate("--trust").stderr, IMPORTED.exists()) == (True, False)


@pytest.mark.parametrize(
    "app",
    [
        "from team_parts.rules import END\nasync def answer(case):\n    return case.input + END\n",
        "from team_parts import rules\ndef answer(case):\n    return case.input + rules.END\n",
        "def answer(case):\n    import team_parts.rules\n    return case.input + team_parts.rules.END\n",
    ],
)
def test_an_edit_to_anything_that_the_app_imports_is_seen_under_the_same_version(app):
    write("team_app.py", app)
    write("team_parts/rules.py", "from .deeper.values import END\n")
    write("team_parts/deeper/__init__.py", "")
    write("team_parts/deeper/values.py", "END = '' \n")
    [before] = runs("--trust")
    write("team_unrelated.py", "")
    assert passed() == [(3, 3)]
    write("team_parts/deeper/values.py", "END = '!'\n")
    [after] = runs("--trust")
    assert (after["score"]["passed"], after["reused"]["replies"]) == (0, 0)
    assert "source code" in command("compare", before["path"], after["path"]).stdout


def test_an_edited_grader_grades_the_same_replies_again():
    passed()
    write("team_checks.py", "def is_right(reply, case):\n    return case.id == 'c0'\n")
    assert passed() == [(1, 3)]


def test_neither_evalkit_in_a_clone_nor_pythons_library_is_loaded_again():
    FILE.with_name("evalkit").symlink_to(Path(ek.__file__).parent)
    write("team_app.py", "import evalkit as ek\ndef answer(case):\n    return ek.Reply(case.input)\n")
    write_project(3, models=[APP, {"app": "json:dumps"}], graders=[GRADER])
    assert (passed()[0], sys.modules["evalkit"], sys.modules["json"]) == ((3, 0), ek, json)


def test_an_app_and_a_grader_share_what_they_both_import():
    write("team_app.py", "SEEN = []\ndef answer(case):\n    SEEN.append(case.id)\n    return 'done'\n")
    write("team_checks.py", "from team_app import SEEN\ndef is_right(reply, case):\n    return case.id in SEEN\n")
    assert passed() == [(3, 0)]


def test_without_a_version_nothing_is_reused():
    write_project(3, models=[{"app": "team_app:answer"}], graders=["label"], allowed_answers_only=True)
    assert [passed(), passed(), passed("--fresh"), passed("--fresh")] == [[(3, 0)]] * 4


def test_a_module_is_found_beside_the_file_first_and_then_on_the_path():
    sys.path.append(str(Path("src").absolute()))
    write("team_bot/__init__.py", "from team_shared import bot\n", Path("src"))
    write("team_shared.py", "class Bot:\n    def ask(self, case):\n        return 'no'\nbot = Bot()\n", Path("src"))
    write_project(3, models=[{"app": "team_bot:bot.ask", "version": 1}])
    assert passed() == [(0, 0)]
    write("team_shared.py", "class Bot:\n    def ask(self, case):\n        return '1'\nbot = Bot()\n", Path("src"))
    assert passed() == [(1, 0)]
    write("team_bot.py", "class bot:\n    ask = lambda case: case.input\n")
    assert passed() == [(3, 0)]


@pytest.mark.parametrize(
    ("entry", "code", "said"),
    [
        ({"app": "team_app"}, "", "Write module:function"),
        ({"app": "team_app.py:answer"}, "", "Write module:function"),
        ({"app": None}, "", "Write module:function"),
        ({"app": "team_gone:answer"}, "", "Put team_gone.py beside the workload file"),
        ({"app": "team_app:answer", "verison": 1}, "", "Did you mean 'version'"),
        ({"app": "team_app:anwser"}, "def answer(case): ...", "has no function 'anwser'. Did you mean 'answer'"),
        (APP, "\nimport team_gone", "team_app.py, line 2: ModuleNotFoundError: No module named 'team_gone'"),
        (APP, "\n\ndef answer(case:", "team_app.py, line 3: SyntaxError"),
        (APP, "import sys\nsys.exit(0)", "line 2: SystemExit"),
        (APP, "import os\nos.environ['UNSET_KEY']", "line 2: KeyError: 'UNSET_KEY'"),
        (APP, "answer = 4", "is not a function"),
        (APP, "def answer(): ...", "must take the case"),
        (APP, "async def answer(case): yield 'a'", "returns it whole"),
        ({"app": "json:answer"}, "", "has loaded another module called 'json'"),
    ],
)
def test_a_fault_is_named_before_any_model_is_paid(provider, entry, code, said):
    write_project(3, models=[provider.settings(), entry])
    write("team_app.py", code)
    write("json.py", "def answer(case): ...")
    result = gate("--trust")
    assert (result.exit_code, provider.calls, sys.modules["json"]) == (2, [], json)
    assert said in result.stderr


@pytest.mark.parametrize(
    ("grader", "said"),
    [
        ("python", "is written as"),
        (GRADER | {"strict": True}, "has no options"),
        ({"python": "team_app:answer"}, "must take the reply and the case"),
    ],
)
def test_so_is_a_graders(provider, grader, said):
    write_project(3, models=[provider.settings()], graders=[grader])
    assert (said in gate("--trust").stderr, provider.calls) == (True, [])


@pytest.mark.slow
def test_the_form_shows_and_keeps_it_and_runs_it_only_when_approved_and_asked():
    gate("--trust")
    forget_modules()
    user = FormUser(FILE)
    user.setup.results()
    assert [user.find("Function", nth).value for nth in (0, 1)] == [GRADER["python"], APP["app"]]
    assert "team_app:answer 3 unknown unknown unknown" in user.text
    user.type("Version", "2")
    user.choose("Grader", "Exact")
    user.choose("Grader", "Your own function")
    settings = user.setup._session.settings()
    assert (settings.models, settings.graders) == ([APP | {"version": "2"}], [GRADER])
    user.press("Run")
    user.try_one_case()
    assert ("Runs the app team_app:answer" in user.text, "Nothing was sent" in user.text) == (True, True)
    user.type("Version", "1")
    user.press("I trust this file")
    FormUser(FILE).setup.results()
    assert not IMPORTED.exists()

    write("team_app.py", "def answer(case):\n    return 'edited'\n")
    user.try_one_case()
    assert "edited" in user.text
    write("team_app.py", "def answer(case):\n    return '0'\n")
    user.run()
    [column] = user.setup._session.runs.batch.columns
    assert (column.progress.passed, column.progress.reused) == (1, 0)
    assert (gate().exit_code, ek.setup(FILE).run().runs[0].score.passed) == (1, 1)

    write_project(3, models=[{"app": "team_checks:other"}], graders=[GRADER])
    assert "not approved" in gate().stderr


@pytest.mark.parametrize(
    ("kept_in", "on_the_path", "added_by_the_app"),
    [(".", ".", None), ("../elsewhere", "../elsewhere", None), ("src", None, "src"), ("a/b", None, "a/b")],
    ids=["top of the repository", "another checkout", "src", "a folder that only the app knows"],
)
def test_an_edit_behind_a_thin_wrapper_is_seen(kept_in, on_the_path, added_by_the_app, monkeypatch):
    Path("repository").mkdir()
    monkeypatch.chdir("repository")
    Path(".git").mkdir()
    write_project(3, models=[APP], graders=[GRADER])
    adding = f"import sys\nsys.path.insert(0, {str(Path(kept_in).resolve())!r})\n" if added_by_the_app else ""
    write("team_app.py", f"{adding}from team_bot.core import END\ndef answer(case):\n    return case.input + END\n")
    write("team_checks.py", "import team_bot.core\ndef is_right(reply, case):\n    return reply.text == case.input\n")
    path = [*sys.path, *([str(Path(on_the_path).resolve())] if on_the_path else [])]

    def in_a_new_process(end):
        write("team_bot/core.py", f"END = {end!r}\n", Path(kept_in))
        forget_modules()
        sys.path[:] = path
        return passed()

    assert [in_a_new_process(end) for end in ("", "", "!")] == [[(3, 0)], [(3, 3)], [(0, 0)]]


@pytest.mark.parametrize("libraries", ["venv/site-packages", "vendored"])
def test_of_installed_packages_only_the_repositorys_own_counts(libraries):
    sys.path.append(str(Path(libraries).absolute()))
    Path(libraries, "team_library-1.dist-info").mkdir(parents=True)
    write("pyproject.toml", "", Path())
    write("team_bot.py", "END = 'not yet installed'\n", Path("src"))
    write("team_app.py", "import team_bot, team_library\ndef answer(case):\n    return case.input + team_bot.END\n")

    def with_installed(end, library):
        write("team_bot.py", f"END = {end!r}\n", Path(libraries))
        write("team_library.py", library, Path(libraries))
        forget_modules()
        return passed()

    assert [with_installed("", ""), with_installed("", "NEW = 1"), with_installed("!", "")] == [
        [(3, 0)],
        [(3, 3)],
        [(0, 0)],
    ]


def test_code_that_is_added_during_the_pause_is_not_run(provider, monkeypatch):
    write_project(3, models=[provider.settings()])
    monkeypatch.setattr("click.testing._NamedTextIOWrapper.isatty", lambda _: True, raising=False)
    monkeypatch.setattr("evalkit.cli.announcement.time", SimpleNamespace(sleep=lambda _: write_project(models=[APP])))
    result = gate()
    assert (result.exit_code, "not approved" in result.stderr, IMPORTED.exists()) == (2, True, False)


def test_the_log_says_why_an_app_or_a_grader_failed():
    write("team_app.py", "def answer(case):\n    return {'c0': '0', 'c1': '1'}[case.id]\n")
    write("team_checks.py", "def is_right(reply, case):\n    assert case.id == 'c0', 'too long'\n    return True\n")
    error, ungraded = gate("--trust").stderr.splitlines()[-2:]
    assert ("case c2: " in error, "KeyError" in error) == (True, True)
    assert ("case c1: " in ungraded, "AssertionError: too long" in ungraded) == (True, True)
