import anywidget
import ipywidgets
import pytest

from evalkit.errors import EvalkitError
from evalkit.ui import live
from evalkit.ui.render import static_bundle


class Drawn(anywidget.AnyWidget):
    _esm = "export default {}"


@pytest.fixture
def outputs(monkeypatch):
    sent = []
    monkeypatch.setattr(live, "display", lambda data, **options: sent.append((data, options.get("display_id"))))
    monkeypatch.setattr(live, "update_display", lambda data, **options: sent.append((data, options["display_id"])))
    return sent


@pytest.mark.parametrize("widget", [Drawn, ipywidgets.Button])
def test_a_widget_is_followed_by_a_twin_that_is_sent_again_only_when_it_changes(widget, outputs):
    words = ["before"]
    view = live.LiveView(widget(), lambda: static_bundle(words[-1], words[-1]))
    view.update_twin()
    assert outputs == []
    view.show()
    view.update_twin()
    words.append("after")
    view.update_twin()
    (shown, _), (first, first_id), (second, second_id) = outputs
    assert shown["application/vnd.jupyter.widget-view+json"]["model_id"] == view.widget.model_id
    assert (first["text/plain"], second["text/plain"], second_id) == ("before", "after", first_id)


@pytest.mark.parametrize(
    ("error", "said"),
    [(EvalkitError("Name a file."), "Name a file."), (KeyError("x"), "Something went wrong in evalkit. KeyError: 'x'")],
)
def test_the_guard_turns_an_exception_into_words(error, said):
    def fail():
        raise error

    view = live.LiveView(ipywidgets.Button(), lambda: static_bundle("", ""))
    assert (view.guard(fail), view.guard(lambda: "done")) == (said, None)
