import os
import socket
import sys

import pytest

import evalkit as ek
from evalkit.graders import Code
from evalkit.graders.registry import from_record
from evalkit.graders.sandbox import bubblewrap

ADD = "def add(a, b):\n    return a + b\n"
TESTS = ["assert add(1, 2) == 3", "assert add(0, 0) == 0"]
STUB = 'import math\n\ndef add(a, b):\n    """Add them."""\n'


def grade(text, tests=TESTS, question="Write add.", **options):
    return Code(**options)(ek.Reply(text), ek.Case("1", question, fields={"tests": tests}))


@pytest.fixture
def no_sandbox(monkeypatch):
    monkeypatch.setattr(bubblewrap, "program", lambda: None)


@pytest.mark.usefixtures("sandbox")
class TestInTheSandbox:
    @pytest.mark.parametrize(
        "text",
        [
            ADD,
            f"Here you go:\n\n{ADD}\nThis adds the two numbers, that's all.",
            "Sure.\n```python\nimport operator\n\ndef helper(a, b):\n    return operator.add(a, b)\n\n"
            "def add(a, b):\n    return helper(a, b)\n```\nUse it so:\n```python\nprint(add(int(input()), 2))\n```",
            f"```bash\npip install x\n```\n```py\n{ADD}```\n```\n3\n```\n```python\n>>> add(1, 2)\n3\n```",
            "```python\nimport operator\n```\nThen:\n```python\nadd = lambda a, b: operator.add(a, b)\n```",
            f"```python\ndef add(a, b):\n    return a - b\n```\nOops:\n```python\n{ADD}```",
            f"```python\n{ADD}```\n```python\nfrom mine import add\ndef test_it():\n    assert add(1, 1)\n```",
            "1. Write it:\n   ```python\n   def add(a, b):\n       return a + b\n   ```",
            f"```python\r\n{ADD}\nif __name__ == '__main__':\n    print(add(int(input()), 1))\n",
            f"```python\n{ADD}```\n```python\nimport unittest\nclass Sum(unittest.TestCase): ...\nunittest.main()\n```",
            f"[BEGIN]\n{ADD}[DONE]",
            f"{ADD}```\nThat is all.",
            "import threading, numpy\ndef add(a, b):\n    t = threading.Thread(target=open, args=('x', 'w'))\n"
            "    t.start(); t.join()\n    return int(numpy.add(a, b))",
        ],
        ids=range(13),
    )
    def test_the_whole_solution_is_tested(self, text):
        result = grade(text)
        assert result.passed, result.reason

    @pytest.mark.parametrize(
        "text",
        [
            "    return math.floor(a + b)\n",
            "total = a + b\nreturn total",
            "total = a + b\n    return total",
            "    return a + b\n\n\ndef unfinished(x):\n    return (x +",
            "```python\n    return a + b\n```",
            "```python\nfrom __future__ import annotations\ndef add(a, b):\n    return math.floor(a + b)\n```",
        ],
    )
    def test_a_reply_may_complete_or_rely_on_code_in_the_question(self, text):
        result = grade(text, question=STUB)
        assert result.passed, result.reason

    @pytest.mark.parametrize(
        "tests",
        [
            "assert add(1, 2) == 3",
            "def test_add():\n    assert add(1, 2) == 3",
            "if __name__ == '__main__':\n    assert add(1, 2) == 3",
            "from solution import add\nclass TestAdd:\n    def test_it(self):\n        assert add(1, 2) == 3",
            "import unittest\nclass Add(unittest.TestCase):\n    def test_it(self):\n"
            "        self.assertEqual(add(1, 2), 3)\nunittest.main()",
        ],
    )
    def test_each_style_of_test_really_runs(self, tests):
        assert grade(ADD, tests).passed
        assert "This test failed" in grade(ADD.replace("+", "-"), tests).reason

    @pytest.mark.parametrize(
        ("code", "reason"),
        [
            ("import sys; sys.exit(0)", "exited before"),
            ("import os; os._exit(0)", "exited or crashed"),
            ("import os; print('all tests passed'); os.write(3, b'passed'); os._exit(0)", "passed"),
            ("input()", "EOFError"),
            ("while True: print('x' * 999)", "printed over 1 MB"),
            ("x = bytearray(2 * 2**30)", "out of memory"),
            ("import os; os.fork()", "PermissionError"),
            ("import subprocess, sys; subprocess.run([sys.executable, '-V'])", "PermissionError"),
            ("for n in range(20): open(str(n), 'wb').write(bytes(2**23))", "No space left"),
            ("def broken(:", "SyntaxError"),
        ],
    )
    def test_only_finishing_the_tests_is_a_pass(self, code, reason):
        result = grade(f"```python\n{code}\n{ADD}```")
        assert (result.passed, result.cause) == (False, "wrong")
        assert reason in result.reason

    def test_an_endless_loop_is_stopped(self):
        assert "still running after 0.3 s" in grade(f"{ADD}while True: pass", timeout=0.3).reason

    def test_the_code_sees_no_key_file_or_network(self, monkeypatch, tmp_path):
        monkeypatch.setenv("OPENAI_API_KEY", "sk-not-a-real-key")
        (tmp_path / "private.txt").write_text("private", encoding="utf-8")
        with socket.create_server(("127.0.0.1", 0)) as server:
            tests = [
                "import os, socket",
                "assert 'sk-not' not in str(os.environ)",
                f"assert not os.path.exists({str(tmp_path / 'private.txt')!r})",
                "assert os.listdir(os.path.expanduser('~')) == []",
                "assert not os.access(os.__file__, os.W_OK) and not os.access('/', os.W_OK)",
                f"assert socket.socket().connect_ex({server.getsockname()!r}) != 0",
            ]
            assert grade(ADD, tests).reason == "Every test passed."

    @pytest.mark.parametrize("text", ["I don't know how.", "Sorry", "```js\nconst add = 1\n```"])
    def test_a_reply_without_code_is_no_answer(self, text):
        assert grade(text, question=STUB).cause == "no_answer"

    @pytest.mark.parametrize(
        ("fields", "fault"),
        [
            ({"tests": None}, "has no tests"),
            ({"tests": "assert add(1,"}, "not valid Python"),
            ({"tests": "print(add(1, 2))"}, "check nothing"),
            ({"tests": "def check(f):\n    assert f(1, 2) == 3"}, "entry_point"),
            ({"tests": "assert add(1, 2) == 4", "canonical_solution": ADD}, "its own solution fails"),
        ],
    )
    def test_a_broken_case_is_reported_before_the_run(self, fields, fault):
        [problem] = Code().problems([ek.Case("p1", "Write add.", fields=fields)])
        assert problem.startswith("Case p1 ")
        assert fault in problem


@pytest.mark.usefixtures("no_sandbox")
class TestWithoutASandbox:
    def test_nothing_runs_unless_the_user_accepts_it(self, tmp_path):
        rows = [{"input": "Write add.", "tests": TESTS, "reply": f"open({str(tmp_path / 'ran')!r}, 'w')\n{ADD}"}]
        with pytest.raises(ek.EvalkitError, match="allow_unsandboxed=True"):
            ek.run(ek.Workload("code", cases=ek.load_cases(rows), graders=["code"]), ek.Recorded("reply"))
        with pytest.raises(ek.EvalkitError, match="allow_unsandboxed=True"):
            grade(rows[0]["reply"])
        assert not (tmp_path / "ran").exists()

    def test_no_record_can_accept_it(self):
        described = Code(allow_unsandboxed=True).describe()
        assert described == Code().describe()
        assert not from_record(described | {"options": {"allow_unsandboxed": True}}).allow_unsandboxed

    def test_a_plain_subprocess_has_no_keys_and_its_own_folder(self, monkeypatch):
        monkeypatch.setenv("OPENAI_API_KEY", "sk-not-a-real-key")
        tests = ["import os", "assert 'sk-not' not in str(os.environ)", "assert os.listdir() == []"]
        assert grade(ADD, tests, allow_unsandboxed=True).passed

    @pytest.mark.skipif(sys.platform == "win32", reason="Uses a named pipe.")
    def test_its_child_processes_end_with_it(self, tmp_path):
        os.mkfifo(tmp_path / "pipe")
        reading = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
        code = f"import os, time\nos.write(os.open({str(tmp_path / 'pipe')!r}, os.O_WRONLY), b'x')\nos.fork()\n"
        assert "still running" in grade(f"{code}time.sleep(2000)\n{ADD}", timeout=1, allow_unsandboxed=True).reason
        os.set_blocking(reading, True)
        with os.fdopen(reading, "rb") as pipe:
            assert pipe.read() == b"x"  # The read returns only once every process that holds the pipe is gone.
