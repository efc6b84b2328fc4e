"""The form's real widgets, found by their labels: without a browser (`FormUser`), or in one."""

import html
import re
from datetime import UTC, datetime
from pathlib import Path

import ipywidgets as widgets
from playwright.sync_api import expect

import evalkit as ek
from evalkit.workload.file import read_workload_file

FILE = Path("tickets.yaml")
WRITTEN = """\
# Ours.
name: tickets
cases: tickets.csv
prompt: "Which team? {{ input }}"
graders: [label]
models:
  - name: openai/gpt-4o-mini  # cheap
    top_k: 5
"""


def saved():
    return read_workload_file(FILE)


def visible(form, label):
    return form.get_by_label(label, exact=True).filter(visible=True)


def use_own_server(form, provider, name):
    """Point the last model at the loopback server."""
    visible(form, "Provider").last.select_option(label="Your own server or gateway (OpenAI format)")
    expect(form).to_contain_text("A model needs a name")
    visible(form, "Server address").last.fill(provider.settings()["api_base"])
    visible(form, "Model").last.fill(name)
    expect(form.get_by_role("cell", name=f"hosted_vllm/{name}")).to_be_visible()


class FormUser:
    def __init__(self, path):
        self.setup = ek.setup(path)
        self.panel = self.setup._session.panel()

    def widgets(self, root=None):
        root = root or self.panel.widget
        children = [child for child in getattr(root, "children", ()) if child.layout.display != "none"]
        return [root, *(found for child in children for found in self.widgets(child))]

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
        upload = self.find("Upload a file")
        if isinstance(upload.value, dict):  # As in ipywidgets 7.
            upload.set_trait("value", {name: {"metadata": file, "content": content}})
        else:
            upload.value = [file | {"content": memoryview(content)}]

    def try_one_case(self):
        self.press("Try one case")
        if asking := self.panel.trial.asking:
            asking.join()

    def trust(self):
        """Take up a change made to the file, and agree to it."""
        self.press("Reload")
        self.press("I trust this file")

    def run(self):
        self.press("Run")
        if self.shows("Start"):
            self.press("Start")
        self.wait()

    def wait(self):
        if watching := self.setup._session.runs.watching:
            watching.join()

    def shows(self, label):
        return any(getattr(widget, "description", None) == label for widget in self.widgets())

    @property
    def html(self):
        shown = [widget.value for widget in self.widgets() if isinstance(widget, widgets.HTML)]
        return "\n".join(value for value in shown if not value.startswith("<style>"))

    @property
    def text(self):
        return " ".join(html.unescape(re.sub("<[^>]+>", " ", self.html)).split())
