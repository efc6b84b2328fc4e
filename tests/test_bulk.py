import gc

import pytest

import evalkit as ek
from evalkit.bulk import in_bulk


def test_the_collector_is_left_as_it_was_found():
    with pytest.raises(ek.EvalkitError):
        ek.compare("no such run", "nor this")
    assert gc.isenabled()
    with in_bulk():
        with in_bulk():
            pass
        assert not gc.isenabled()
    assert gc.isenabled()
