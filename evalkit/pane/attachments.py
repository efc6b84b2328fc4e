"""A case's attachments, small enough to send with every key."""

import io
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from evalkit.pane.detail import LONGEST, Trimmer
from evalkit.types import Attachment

_LONGEST_SIDE = 640


@dataclass(frozen=True)
class FilePreview:
    column: str
    name: str
    present: bool
    """False for a file that was withheld."""
    picture: str | None
    text: str | None


def file_previews(files: Mapping[str, Attachment], side: int = _LONGEST_SIDE) -> list[FilePreview]:
    return [
        FilePreview(
            column,
            file.name,
            file.content is not None,
            _picture(file.content, side) if file.content and file.media_type.startswith("image/") else None,
            _text(file.content) if file.content and file.media_type.startswith("text/") else None,
        )
        for column, file in files.items()
    ]


def _text(content: bytes) -> str:
    return Trimmer(LONGEST)(content.decode("utf-8", "replace"))


@lru_cache(maxsize=32)
def _picture(content: bytes, side: int) -> str | None:
    """Drawn anew, so that only pixels reach the page. None for a file that is no picture after all."""
    from PIL import Image, ImageOps

    try:
        with Image.open(io.BytesIO(content), formats=("PNG", "JPEG", "GIF", "WEBP")) as opened:
            opened.thumbnail((side, side))
            image = ImageOps.exif_transpose(opened).convert("RGBA")
    except (OSError, ValueError, Image.DecompressionBombError):
        return None
    stream = io.BytesIO()
    Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB").save(stream, "JPEG", quality=85)
    return f"data:image/jpeg;base64,{b64encode(stream.getvalue()).decode('ascii')}"
