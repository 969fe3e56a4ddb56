"""Labelled parts as training sees them, and how they are split into folds."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from ..errors import FlawgateError, require
from ..inspector import GOOD_NAMES, REJECT, Label
from ..stage import Integers

Split = tuple[Integers, Integers]
"""The rows to learn from, and the rows held out."""

INNER_FOLDS = 5
MOST_CLASSES = 256


@dataclass(frozen=True)
class Examples:
    words: Integers
    classes: Integers
    """Each part's place in ``labels``."""
    groups: Integers
    labels: tuple[Label, ...]
    has_good: bool
    """Whether class 0 is the good one, and all others are flaws."""

    @staticmethod
    def of(words: Integers, labels: Sequence[Label], groups: Any = None, good: Label | None = None) -> "Examples":
        require(len(labels) == len(words), f"there are {len(words)} parts and {len(labels)} labels")
        names = class_names(labels, good)
        places = {name: place for place, name in enumerate(names)}
        groups = np.arange(len(words)) if groups is None else np.unique(groups, return_inverse=True)[1]
        require(len(groups) == len(words), f"there are {len(words)} parts and {len(groups)} group entries")
        has_good = good is not None or _sounds_good(names[0])
        return Examples(words, np.array([places[label] for label in labels]), groups, names, has_good)

    def __len__(self) -> int:
        return len(self.classes)

    @property
    def present(self) -> list[int]:
        return np.unique(self.classes).tolist()

    @property
    def flawed(self) -> NDArray[np.bool_]:
        return self.classes > 0

    @property
    def good_only(self) -> bool:
        return self.has_good and not self.flawed.any()

    def rows(self, which: Any) -> "Examples":
        if len(which) == len(self) and np.array_equal(np.arange(len(self))[which], np.arange(len(self))):
            return self  # a copy of a large table is much of a worker's memory
        return replace(self, words=self.words[which], classes=self.classes[which], groups=self.groups[which])

    def columns(self, which: Any) -> "Examples":
        every = np.array_equal(which, np.arange(self.words.shape[1]))
        return self if every else replace(self, words=self.words[:, which])

    def pooled(self) -> "Examples":
        """With a good class, all flaws as one."""
        return replace(self, classes=self._needed)

    def against(self, flaw: int) -> "Examples":
        """The good parts, and those with one flaw."""
        return self.rows((self.classes == 0) | (self.classes == flaw))

    def sample(self, count: int, seed: int) -> "Examples":
        """About ``count`` parts, with the classes in proportion, except that rare ones are spared."""
        if len(self) <= count:
            return self
        random, spared = np.random.default_rng(seed), max(INNER_FOLDS, count // (4 * len(self.present)))
        members = [np.flatnonzero(self.classes == each) for each in self.present]
        drawn = [random.permutation(rows)[: max(spared, len(rows) * count // len(self))] for rows in members]
        return self.rows(np.sort(np.concatenate(drawn)))

    def check_size(self, count: int, which: str = "") -> None:
        """Refuses parts that are too few for ``count`` folds."""
        needed = {2: 4}.get(count, count)  # what is left beside a fold is split again, for tuning
        for name, (parts, groups) in self._sizes().items():
            found = f"{parts} part(s){which}" + (
                f" in {groups} group(s) (copies count as one)" if groups < parts else ""
            )
            advice = f", or use --folds {groups}" if groups >= 3 else ""
            require(groups >= needed, f"{name}: {found}, too few for {count} folds. Add more{advice}")

    def inner_folds(self, seed: int) -> list[Split]:
        """Up to five folds, for tuning inside one fold's training parts."""
        name, (_, groups) = min(self._sizes().items(), key=lambda item: item[1][1])
        require(groups >= 2, f"{name}: too few groups are left inside a fold to tune on. Add more")
        return self.split(min(INNER_FOLDS, groups), seed)

    @property
    def _needed(self) -> Integers:
        """What every fold must learn from: each class, or with a good class, good parts and flawed ones."""
        return np.minimum(self.classes, 1) if self.has_good else self.classes

    def _sizes(self) -> dict[str, tuple[int, int]]:
        sizes = {}
        for kind in np.unique(self._needed):
            these = self._needed == kind
            first, *others = np.unique(self.classes[these])
            name = "the flaws together" if others else f'class "{self.labels[first]}"'
            sizes[name] = int(these.sum()), len(np.unique(self.groups[these]))
        return sizes

    def split(self, count: int, seed: int) -> list[Split]:
        """Stratified folds that keep each group together."""
        _, members = np.unique(self.groups, return_inverse=True)
        # Balancing rare flaws must not leave a fold with nothing flawed to learn from.
        for strata in self.classes, self._needed:
            folds = _assign(strata, members, count, seed)
            splits = [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in np.unique(folds)]
            if all(set(self._needed[learn]) == set(self._needed) for learn, _ in splits):
                return splits
        raise FlawgateError("the groups cannot be split so that every fold learns from every class: add groups")


def in_turn(classes: NDArray[Any], seed: int) -> Integers:
    """The parts in a random order in which the classes take turns, so that any first few hold the rare ones."""
    shuffled, turns = np.random.default_rng(seed).permutation(len(classes)), np.zeros(len(classes), np.int64)
    for each in np.unique(classes):
        members = classes[shuffled] == each
        turns[members] = np.arange(members.sum())
    return shuffled[np.argsort(turns, kind="stable")]


def joined(*groupings: Any) -> Integers | None:
    """The groups that result when parts that share a value in any of ``groupings`` stay together."""
    numbered = [np.unique(each, return_inverse=True)[1] for each in groupings if each is not None]
    if not numbered:
        return None
    parts = len(numbered[0])
    require(all(len(each) == parts for each in numbered), "there must be one group entry for each part")
    firsts = np.concatenate([np.unique(each, return_index=True)[1][each] for each in numbered])
    ties = coo_array((np.ones(len(firsts)), (np.arange(len(firsts)) % parts, firsts)), shape=(parts, parts))
    return connected_components(ties, directed=False)[1]


def class_names(labels: Sequence[Label], good: Label | None = None) -> tuple[Label, ...]:
    """The distinct labels in order, the good one first. It refuses labels that nothing can be learned from."""
    names = sorted(set(labels), key=lambda name: (isinstance(name, str), name))
    require(names, "there are no parts to learn from")
    require(all(name == name for name in names), "a part has no label")
    many = f"there are {len(names)} classes, beyond the limit of {MOST_CLASSES}: name the column of labels with --label"
    require(len(names) <= MOST_CLASSES, many)
    listed = ", ".join(f'"{name}"' for name in names)
    require(REJECT not in names, f'a class is named "{REJECT}", which is the label that guards give: rename it')
    require(good is None or good in names, f'the good class "{good}" is not among the labels: {listed}')
    goods = [name for name in names if (_sounds_good(name) if good is None else name == good)]
    require(len(goods) <= 1, f"more than one of the classes {listed} sounds good: choose with --good")
    alone = f"there is only one class, {listed}: add parts of another, or learn from good parts alone with --good"
    require(goods or len(names) > 1, alone)
    return (*goods, *(name for name in names if name not in goods))


def _sounds_good(name: Label) -> bool:
    return str(name).strip().casefold() in GOOD_NAMES


def _assign(strata: Integers, groups: Integers, count: int, seed: int) -> Integers:
    """Each part's fold. ``groups`` counts from 0 without gaps."""
    folds = np.zeros(len(groups), np.int64)
    first = np.unique(groups, return_index=True)[1]
    if np.bincount(strata).max() < count:
        return groups % count
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # a rare flaw need not be in every fold
        if len(first) > min(2000, 0.9 * len(groups)) and np.bincount(strata[first]).max() >= count:
            # With many small groups, dealing them by class is as even as balancing each, and far quicker.
            splits = StratifiedKFold(count, shuffle=True, random_state=seed).split(first, strata[first])
            for fold, (_, held) in enumerate(splits):
                folds[held] = fold
            return folds[groups]
        splits = StratifiedGroupKFold(count, shuffle=True, random_state=seed).split(groups, strata, groups)
        for fold, (_, held) in enumerate(splits):
            folds[held] = fold
    return folds
