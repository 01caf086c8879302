"""Progress bars."""

import sys
import time
from typing import TYPE_CHECKING, NoReturn

if TYPE_CHECKING:
    from tqdm import tqdm

_PATIENCE_SECONDS = 1.0


def is_interactive() -> bool:
    """Whether a person is likely to see a progress bar."""
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class Progress:
    """Draws at once if `forced`, and otherwise only on long work in a terminal or notebook.

    It counts `points` if there are any, and otherwise the rounds of a query.
    """

    def __init__(self, *, forced: bool, points: int | None = None) -> None:
        self._started, self._points = time.monotonic(), points
        self._bar = self._new_bar(0) if forced else None

    def __call__(self, round_: int, fraction: float, bounds: str | None) -> None:
        if (bar := self._due_bar(0)) is not None:
            bar.n = min(fraction, 1.0)
            so_far = f", within {bounds}" if bounds else ""
            bar.set_description_str(f"round {max(round_, 1)}{so_far}")

    def count(self, done: int) -> None:
        if (bar := self._due_bar(done)) is not None:
            bar.update(done - bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

    def _due_bar(self, done: int) -> "tqdm[NoReturn] | None":
        waited = time.monotonic() - self._started >= _PATIENCE_SECONDS
        if self._bar is None and waited and is_interactive():
            self._bar = self._new_bar(done)
        return self._bar

    def _new_bar(self, done: int) -> "tqdm[NoReturn]":
        from tqdm import tqdm

        if self._points is not None:
            return tqdm(total=self._points, initial=done, desc="sweep", unit="point", leave=False)
        layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}"
        return tqdm(total=1.0, desc="round 1", bar_format=layout, leave=False)
