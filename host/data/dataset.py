"""Parts, and what their files say about them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...models.errors import FlawgateError, PartError, require
from ...models.inspector import GOOD_NAMES, Inspector
from ...models.progress import track
from ...models.stage import Integers
from ...models.training.pictures import measure
from ...models.vision.measures import Measures
from ...models.vision.pixels import Camera
from ...models.workers import dismiss_workers
from .labels import find_label, fold
from .pictures import Frames, Header, read_header


@dataclass(frozen=True, eq=False)
class Dataset:
    path: Path
    parts: Any
    """``Frames``, or a DataFrame of features alone: floats, with NaN for an empty cell, or text."""
    names: Sequence[str]
    """What the user calls each part: its file, its identifier or its row."""
    labels: NDArray[np.object_] | None = None
    groups: NDArray[np.object_] | None = None
    """Parts of one group, such as the pictures of one item, stay in one fold."""
    masks: Sequence[Path | None] | None = None
    """The picture that marks each part's flaw."""
    lines: Sequence[int] | None = None
    """Each row's number in its file."""
    listing: Path | None = None
    """The labels.csv that named the pictures."""
    notes: Sequence[str] = ()
    """What was left out, for the user to read."""

    def __len__(self) -> int:
        return len(self.names)

    @property
    def takes_frames(self) -> bool:
        return isinstance(self.parts, Frames)

    @property
    def true_labels(self) -> list[Any]:
        if self.labels is None:
            raise FlawgateError(f"{self.path}: the parts have no labels")
        return self.labels.tolist()

    @property
    def files(self) -> list[Path]:
        """Every file that the data is made of."""
        pictures = [*self.parts.paths, *(self.masks or ())] if self.takes_frames else []
        return [file for file in (self.path, self.listing, *pictures) if file]

    def place(self, index: int) -> str:
        """Where to find a part."""
        return str(self.parts.paths[index]) if self.lines is None else f"{self.path}, row {self.lines[index]}"

    @contextmanager
    def naming_parts(self) -> Iterator[None]:
        """Turns an error about the nth of ``parts`` into one that names its file or row."""
        try:
            yield
        except PartError as error:
            joint = ", " if error.cause.startswith("column") else ": "
            raise FlawgateError(self.place(error.index) + joint + error.cause) from None

    def features(self, inspector: Inspector) -> Integers:
        """``inspector.features(self.parts)``, with many pictures shared among workers, and errors that name a file."""
        with self.naming_parts():
            if not (self.takes_frames and isinstance(inspector.source, Measures)):
                return inspector.features(self.parts)
            inspector.check_overflows()
            words, _ = measure(inspector.source, self.parts)
        dismiss_workers()
        return words

    def subset(self, chosen: ArrayLike) -> "Dataset":
        """The parts at some indices, or those of a mask."""
        indices = np.arange(len(self))[np.asarray(chosen)] if np.size(chosen) else np.zeros(0, int)

        def take(values: Any) -> Any:
            if isinstance(values, np.ndarray):
                return values[indices]
            return values and tuple(values[index] for index in indices)

        parts = replace(self.parts, paths=take(self.parts.paths)) if self.takes_frames else self.parts.iloc[indices]
        each = "names", "labels", "groups", "masks", "lines"
        return replace(self, parts=parts, **{name: take(getattr(self, name)) for name in each})

    def good_label(self, wanted: str | None = None) -> Any:
        """The label that ``wanted`` spells, else the one named good, ok or pass, else None."""
        classes = sorted(set(() if self.labels is None else self.labels), key=str)
        if wanted is not None:
            good, listed = find_label(wanted, classes), ", ".join(map(str, classes[:20]))
            require(good is not None, f'{self.path}: no part is labelled "{wanted}"; the labels are {listed}')
            return good
        named = [label for label in classes if fold(label) in GOOD_NAMES]
        require(
            len(named) < 2,
            f"{self.path}: {' and '.join(named)} could each be the good class; give them one name, or use --good",
        )
        return named[0] if named else None

    def camera(self, bits: int | None = None) -> Camera:
        """The camera of these pictures. ``bits`` says how many of a 16-bit file's low bits it fills."""
        depths = {header.bits: path for header, path in zip(self._headers, self.parts.paths, strict=True)}
        require(len(depths) == 1, f"{depths.get(8)} has 8 bits and {depths.get(16)} has 16; a model takes one depth")
        (depth,) = depths
        require(not bits or (bits == 8) == (depth == 8), f"{self.path}: the pictures have {depth} bits, not {bits}")
        return Camera(bits or depth, self.parts.channels or 1)

    @property
    def frame_size(self) -> tuple[int, int]:
        """The greatest width and the greatest height."""
        return max(header.width for header in self._headers), max(header.height for header in self._headers)

    def in_common_channels(self) -> "Dataset":
        """The same pictures, all as RGB if any has colour."""
        stored_as_colour = (index for index, header in enumerate(self._headers) if not header.grey)
        colour = any(self.parts[index].ndim == 3 for index in track(stored_as_colour, "Looking for colour"))
        return replace(self, parts=replace(self.parts, channels=3)) if colour else self

    @cached_property
    def _headers(self) -> list[Header]:
        return [read_header(path) for path in track(self.parts.paths, "Opening pictures", len(self))]
