"""The form's real widgets, found by their labels and used without a browser."""

import html
import re
from datetime import UTC, datetime

import ipywidgets as widgets

import evalkit as ek


class FormUser:
    def __init__(self, path):
        self.setup = ek.setup(path)
        self.panel = self.setup._form()

    def widgets(self, root=None):
        root = root or self.panel.widget
        return [root, *(found for child in getattr(root, "children", ()) for found in self.widgets(child))]

    def find(self, label, nth=0):
        return [widget for widget in self.widgets() if getattr(widget, "description", None) == label][nth]

    def type(self, label, text, nth=0):
        self.find(label, nth).value = text

    def choose(self, label, start, nth=0):
        dropdown = self.find(label, nth)
        dropdown.label = next(name for name, _ in dropdown.options if name.startswith(start))

    def press(self, label, nth=0):
        assert not self.find(label, nth).disabled, self.text
        self.find(label, nth).click()

    def upload(self, name, content):
        file = {"name": name, "type": "", "size": len(content), "last_modified": datetime.now(UTC)}
        self.find("Upload a file").value = [file | {"content": memoryview(content)}]

    def try_one_case(self):
        self.press("Try one case")
        if asking := self.panel._trial._asking:
            asking.join()

    @property
    def html(self):
        shown = [widget.value for widget in self.widgets() if isinstance(widget, widgets.HTML)]
        return "\n".join(value for value in shown if not value.startswith("<style>"))

    @property
    def text(self):
        return " ".join(html.unescape(re.sub("<[^>]+>", " ", self.html)).split())
