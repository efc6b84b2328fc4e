from evalkit.api.result import state_of
from evalkit.ui.registry import redraw, shared_views
from evalkit.ui.render import MIME_TYPE
from tests.support.scripted import scripted_run


def test_every_view_that_a_released_notebook_can_hold_is_registered():
    assert {"card", "score", "review", "agreement", "flicker", "comparison", "ranking"} <= shared_views().keys()


def test_a_regraded_card_is_drawn_again_with_its_flips_and_an_unknown_view_not_at_all():
    run = scripted_run("10")
    regraded = run.regrade([lambda reply, case: True])
    carried = {"first": state_of(run).stored, "second": state_of(regraded).stored}
    runs = [{"export": "second"}]
    assert redraw({"view": "card", "runs": runs}, carried) == regraded._repr_mimebundle_()
    assert regraded._repr_mimebundle_()[MIME_TYPE]["sections"]["flips"]["gained"] == 1
    assert redraw({"view": "from a later release", "runs": runs}, carried) is None
