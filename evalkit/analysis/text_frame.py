"""The DataFrame for users' text. Importing this imports pandas."""

import pandas as pd


class TextFrame(pd.DataFrame):
    """In a notebook, `$1 or $2` in one of its cells is not typeset as maths. That holds for any part of it too."""

    @property
    def _constructor(self) -> type["TextFrame"]:
        return TextFrame

    def _repr_html_(self) -> str | None:
        with pd.option_context("display.html.use_mathjax", False):
            html: str | None = vars(pd.DataFrame)["_repr_html_"](self)
        return html
