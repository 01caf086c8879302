"""Which of the files in a folder go with a .tra file.

PRISM exports the only reward of ``pump`` to ``pump.srew``, and several to ``pump1.srew``,
``pump2.srew`` and so on. So ``pump2.srew`` may be of ``pump.tra`` or of ``pump2.tra``.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .compression import format_of, is_compressed, uncompressed_name

#: Whether each suffix is for rewards of states. The second two are those of older manuals.
_PRISM_SUFFIXES = {".srew": True, ".trew": False, ".rews": True, ".rewt": False}
_NUMBER = r"(?:[1-9][0-9]*)?"


class RewardFile(NamedTuple):
    path: Path
    #: The name of the reward unless a comment gives one. Its two files share it.
    default_name: str
    for_states: bool
    #: Another model that the file may just as well belong to.
    rival: Path | None = None


class Neighbours:
    def __init__(self, tra: Path) -> None:
        self._stem = uncompressed_name(tra).stem
        paths = sorted(tra.parent.iterdir(), key=lambda path: (len(path.name), path.name))
        self._paths: dict[tuple[str, str], Path] = {}
        for path in paths:
            key = uncompressed_name(path).stem, format_of(path)
            # Of a file and its compressed copy, the one that is stored as the model is counts.
            is_alike = path.suffix == tra.suffix if is_compressed(tra) else not is_compressed(path)
            if is_alike or key not in self._paths:
                self._paths[key] = path
        self._rewarded = {stem for stem, suffix in self._paths if suffix in _PRISM_SUFFIXES}

    def with_suffix(self, suffix: str) -> Path | None:
        return self._paths.get((self._stem, suffix))

    def reward_files(self) -> Iterator[RewardFile]:
        ours = re.escape(self._stem)
        for (stem, suffix), path in self._paths.items():
            if suffix == ".rew" and (
                match := re.fullmatch(rf"{ours}(\.\w+)?\.(state|trans)", stem)
            ):
                if not (match[1] and self._is_model(self._stem + match[1])):
                    yield RewardFile(path, (match[1] or ".reward")[1:], match[2] == "state")
            elif suffix in _PRISM_SUFFIXES and re.fullmatch(ours + _NUMBER, stem):
                owners = self._owners(stem)
                if self._stem in owners:
                    rivals = (self._paths[o, ".tra"] for o in owners if o != self._stem)
                    name = "reward" + stem.removeprefix(self._stem)
                    yield RewardFile(path, name, _PRISM_SUFFIXES[suffix], next(rivals, None))

    def _is_model(self, stem: str) -> bool:
        return stem == self._stem or (stem, ".tra") in self._paths

    def _owners(self, stem: str) -> list[str]:
        """The models whose export can have given a file of rewards this stem."""
        splits = [(stem[:at], stem[at:]) for at in range(1, len(stem) + 1)]
        claims = [
            (model, int(number or 0))
            for model, number in splits
            if re.fullmatch(_NUMBER, number) and self._is_model(model)
        ]
        if likely := [model for model, number in claims if self._fits_export(model, number)]:
            return likely
        # A user may have copied only some of the files, but pump21 is hardly a 21st reward.
        return [model for model, number in claims if number < 10][-1:]

    def _fits_export(self, model: str, number: int) -> bool:
        numbered: list[str] = []
        while (stem := f"{model}{len(numbered) + 1}") in self._rewarded:
            numbered.append(stem)
        has_several = not all(map(self._is_model, numbered))
        return number <= len(numbered) and has_several == (number > 0)
