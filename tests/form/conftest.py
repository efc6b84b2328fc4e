import shutil

import pytest

from tests.support.form import FILE, WRITTEN, FormUser


@pytest.fixture
def form(repository):
    shutil.copy(repository / "data/tickets.csv", ".")
    FILE.write_text(WRITTEN, encoding="utf-8")
    return FormUser(FILE)
