"""Saving charts, with nothing fetched."""

from pathlib import Path
from typing import Any, cast

import altair as alt

from ec.errors import InputError, Place
from ec.files import replacing

FORMATS = (".png", ".svg", ".pdf", ".html")


def save(chart: alt.TopLevelMixin, path: Path) -> None:
    """Write `chart` in the format that the ending of `path` names."""
    ending = path.suffix.lower()
    if ending not in FORMATS:
        raise InputError("cannot tell the picture's format", Place(str(path)), f"end its name in {', '.join(FORMATS)}")
    with replacing(path) as draft:
        if ending == ".html":  # as a picture, so that users' text never lands in a script
            chart.save(draft, format="svg")
            draft.write_text(f'<!doctype html><meta charset="utf-8">\n{draft.read_text("utf-8")}', "utf-8")
        else:
            chart.save(draft, format=cast(Any, ending[1:]), scale_factor=2 if ending == ".png" else 1)
