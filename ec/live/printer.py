"""Writing answers as they come, with the columns of `ec run`."""

import json
from datetime import datetime
from typing import TextIO

from ec.live.journal import as_text, csv_lines
from ec.live.rows import Answer


class Printer:
    """`json` is one array, which the end closes; `jsonl` has an object on each line. `begun` leaves out the header."""

    def __init__(self, out: TextIO, form: str, begun: bool = False) -> None:
        self.out, self.form, self.begun = out, form, begun
        self._widths = [7, 4, 24, 12, 0]

    def write(self, episode: str | None, answers: list[Answer]) -> None:
        if not answers:
            return
        first = {} if episode is None else {"episode": episode}
        if self.form.startswith("json"):
            lines = [json.dumps(first | answer.as_record(), ensure_ascii=False) for answer in answers]
            text = (
                "\n".join([*lines, ""])
                if self.form == "jsonl"
                else "[,"[self.begun] + ",".join(f"{line}\n" for line in lines)
            )
        else:
            header = [] if self.begun else [[*first, *Answer._fields]]
            text = self._lines(header + [[*map(self._text, first.values()), *self._cells(each)] for each in answers])
        self.begun = True
        self.out.write(text)
        self.out.flush()

    def _text(self, cell: str) -> str:
        return as_text(cell) if self.form == "csv" else cell

    def _cells(self, answer: Answer) -> list[str]:
        time, fluent, value, probability = answer
        when = time.isoformat("T" if self.form == "csv" else " ") if isinstance(time, datetime) else time
        chance = repr(probability).removesuffix(".0") if self.form == "csv" else f"{probability:.6g}"
        return ["" if when is None else str(when), self._text(fluent), self._text(value), chance]

    def _lines(self, rows: list[list[str]]) -> str:
        if self.form == "csv":
            return csv_lines(rows)
        known = self._widths[-len(rows[0]) :]
        self._widths = [
            max(width, *map(len, column)) for width, column in zip(known, zip(*rows, strict=True), strict=True)
        ]
        return "".join("  ".join(map(str.ljust, row, self._widths)).rstrip() + "\n" for row in rows)

    def close(self, episodes: bool = False) -> None:
        if self.form == "json":
            self.out.write("]\n" if self.begun else "[]\n")
        elif not self.begun and self.form != "jsonl":
            self.out.write(self._lines([[*["episode"] * episodes, *Answer._fields]]))
        self.out.flush()
