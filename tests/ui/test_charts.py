import subprocess
import sys

import pytest

import evalkit as ek

pytestmark = pytest.mark.slow

UNDER_A_LIMIT = """
import resource
resource.setrlimit(resource.RLIMIT_AS, (16 * 2**30,) * 2)
import evalkit as ek
cases = [{"input": str(n), "expected": "a", "team": "xy"[n % 2], "bot": "a"} for n in range(4)]
run = ek.run(ek.Workload("teams", cases=cases, graders=["exact"]), ek.Recorded("bot"))
run.export("teams.zip")
print(run._repr_mimebundle_()["text/html"])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces a limit on address space.")
def test_where_a_limit_on_address_space_rules_out_a_chart_its_description_stands_in():
    done = subprocess.run([sys.executable, "-c", UNDER_A_LIMIT], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert 'alt="Pass rate by slice: team: x, 2 of 2 (100%)' in done.stdout
    assert ek.verify("teams.zip").ok
