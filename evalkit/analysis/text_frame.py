"""The DataFrame for users' text. Importing this imports pandas."""

import pandas as pd


class TextFrame(pd.DataFrame):
    """In a notebook, `$1 or $2` in one of its cells is not typeset as maths. That holds for any part of it too."""

    @property
    def _constructor(self) -> type["TextFrame"]:
        return TextFrame

    def _repr_html_(self) -> str | None:
        html: str | None = vars(pd.DataFrame)["_repr_html_"](self)
        # A class for each generation of MathJax. pandas 2 knows only the first.
        return html and f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'
