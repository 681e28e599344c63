"""Writing a file, or several, whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from ec.interrupts import tidying_up


class _Drafts:
    def __init__(self, cleanup: ExitStack) -> None:
        self._cleanup = cleanup
        self.finished: dict[Path, Path] = {}  # the file that each is to replace

    def beside(self, path: Path) -> Path:
        for folder in reversed([folder for folder in path.parents if not folder.exists()]):
            self._cleanup.callback(_remove_if_empty, folder)
            folder.mkdir(exist_ok=True)
        draft = path.with_name(f".{os.getpid()}.{path.name}")
        self._cleanup.callback(draft.unlink, missing_ok=True)
        if path.exists():
            draft.touch(path.stat().st_mode)
        return draft

    def put_in_place(self) -> None:
        try:
            for draft, path in self.finished.items():
                draft.replace(path)
        except (KeyboardInterrupt, SystemExit):  # it is too late to go back
            for draft in filter(Path.exists, self.finished):
                draft.replace(self.finished[draft])
            raise


_drafts: ContextVar[_Drafts | None] = ContextVar("drafts", default=None)


@contextmanager
def together() -> Iterator[_Drafts]:
    """The files written by `replacing` within this block appear only at its end: all of them, or none."""
    if drafts := _drafts.get():
        yield drafts
        return
    with tidying_up(), ExitStack() as cleanup:
        drafts = _Drafts(cleanup)
        cleanup.callback(_drafts.reset, _drafts.set(drafts))
        yield drafts
        drafts.put_in_place()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft beside `path`, with the same ending, that takes its place when the block ends without an error."""
    if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
        yield path
        return
    with together() as drafts:
        draft = drafts.beside(path := path.resolve())
        yield draft
        drafts.finished[draft] = path


def remove_drafts(folder: Path, name: str = "*") -> None:
    """Those of a process that was killed; and the folder, if it has nothing else."""
    for draft in folder.glob(f".[0-9]*.{name}"):
        draft.unlink(missing_ok=True)
    _remove_if_empty(folder)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
