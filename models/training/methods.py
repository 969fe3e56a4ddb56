"""The methods that --method names. All but the SVM fit an estimator on the codes, and lower it as it is."""

from typing import Any

import numpy as np
from sklearn.ensemble import AdaBoostClassifier, HistGradientBoostingClassifier

from ..classify.boxes import Boxes
from ..classify.coding import Coding
from ..classify.decision import Decision
from ..learners.hyperrectangles import HyperrectangleClassifier
from ..learners.rules3 import Rules3Classifier
from ..learners.templates import NearestTemplateClassifier
from ..lowering.coded import lower
from .codes import steps_a_deviation
from .examples import Examples
from .features import categories_of
from .method import Learned, Method, Setting, Unable
from .svm import Svm

LEAF_BITS = 10


class Boxed(Method):
    """A method for the comparator array. With a good class and several flaws, a second machine names the flaw."""

    entry = "boxes"

    def estimator(self, coding: Coding, examples: Examples, setting: Setting, entries: int | None) -> Any:
        raise NotImplementedError

    def learn(self, coding: Coding, examples: Examples, setting: Setting, entries: int | None) -> Learned:
        first = self._lowered(coding, examples.pooled(), setting, entries)
        if not examples.has_good or len(examples.present) == 2:
            return first
        naming = self._lowered(coding, examples.rows(examples.flawed), setting, entries).decision
        (namer,) = naming.machines
        if isinstance(namer, Boxes) and namer.size == 1:  # of two flaws, the first has the threshold for its sum
            weights = np.hstack([np.zeros_like(namer.weights), namer.weights])
            namer = namer.but(weights=weights, bias=np.array([naming.threshold, *namer.bias]))
        return first._replace(decision=first.decision.but(machines=(*first.decision.machines, namer)))

    def _lowered(self, coding: Coding, examples: Examples, setting: Setting, entries: int | None) -> Learned:
        estimator = self.estimator(coding, examples, setting, entries)
        try:
            estimator.fit(coding.evaluate(examples.words), examples.classes)
        except ValueError as error:  # as when no stump is better than chance
            raise Unable(f"{type(estimator).__name__} cannot learn these parts: {error}") from None
        lowered = lower(estimator, coding, LEAF_BITS)
        return Learned(lowered.decision.but(machines=(self._cut(lowered.machine, entries),)), lowered.unit)

    def _cut(self, boxes: Any, entries: int | None) -> Boxes:
        return boxes


class Voting(Boxed):
    """Boxes that vote. When they are too many, each class keeps the same share: those with most votes."""

    def _cut(self, boxes: Any, entries: int | None) -> Boxes:
        if not entries or len(boxes.weights) <= entries:
            return boxes
        owners = boxes.weights.argmax(axis=1) if boxes.size > 1 else boxes.weights[:, 0] > 0
        votes, standing = np.abs(boxes.weights).sum(axis=1), np.zeros(len(owners))
        for owner in np.unique(owners):
            own = np.flatnonzero(owners == owner)
            standing[own[np.argsort(-votes[own], kind="stable")]] = np.arange(len(own)) / len(own)
        kept = np.sort(np.argsort(standing, kind="stable")[:entries])
        return boxes.but(lows=boxes.lows[kept], highs=boxes.highs[kept], weights=boxes.weights[kept])


class Hyperrectangles(Voting):
    most_rows = 5000

    def estimator(self, coding: Coding, examples: Examples, setting: Setting, entries: int | None) -> Any:
        return HyperrectangleClassifier(scaling="both")


class Rules3(Voting):
    entry = "rules"
    most_rows = 3000
    takes_nominal = True
    start = {"ranges": 5}  # noqa: RUF012
    axes = {"ranges": (3, 5, 8, 12)}  # noqa: RUF012

    def estimator(self, coding: Coding, examples: Examples, setting: Setting, entries: int | None) -> Any:
        nominal = np.isin(coding.picks, categories_of(coding.source))
        return Rules3Classifier(ranges=setting["ranges"], nominal=tuple(np.flatnonzero(nominal).tolist()))


class AdaBoost(Boxed):
    bits = 12  # a threshold costs little more with finer codes, and long-tailed features need them
    most_rows = 10_000

    def estimator(self, coding: Coding, examples: Examples, setting: Setting, entries: int | None) -> Any:
        return AdaBoostClassifier(n_estimators=min(100, (entries or 200) // 2), random_state=self.seed)


class Trees(Boxed):
    bits = 12
    most_rows = 100_000

    def estimator(self, coding: Coding, examples: Examples, setting: Setting, entries: int | None) -> Any:
        trees_a_round = len(examples.present) if len(examples.present) > 2 else 1
        leaves = min(480, entries // trees_a_round) if entries else 480
        leaves_a_tree = 8 if leaves >= 64 else 4 if leaves >= 8 else 2
        rounds = max(1, leaves // leaves_a_tree)
        return HistGradientBoostingClassifier(
            learning_rate=min(0.5, 9 / rounds),  # fewer rounds take longer steps
            max_iter=rounds,
            max_leaf_nodes=leaves_a_tree,
            min_samples_leaf=min(20, max(1, len(examples) // 50)),
            l2_regularization=0.1,
            early_stopping=False,  # pyright: ignore[reportArgumentType]
            random_state=self.seed,
        )


class NearestTemplate(Method):
    """The score is the distance to the nearest good part, less that to the nearest flawed one if it knows any."""

    entry = "templates"
    most_rows = 4000
    learns_good_alone = True

    def learn(self, coding: Coding, examples: Examples, setting: Setting, entries: int | None) -> Learned:
        per_class = entries and max(1, entries // len(examples.present))
        estimator = NearestTemplateClassifier(per_class).fit(coding.evaluate(examples.words), examples.classes)
        machines = (lower(estimator, coding).machine,)
        unit = steps_a_deviation(coding.bits) ** -2
        if not examples.has_good:
            return Learned(Decision(machines, "argmin"), unit)
        return Learned(Decision(machines, "threshold" if examples.good_only else "nearest", 0), unit)


BY_NAME: dict[str, type[Method]] = {
    "svm": Svm,
    "boxes": Hyperrectangles,
    "adaboost": AdaBoost,
    "trees": Trees,
    "rules3": Rules3,
    "template": NearestTemplate,
}
