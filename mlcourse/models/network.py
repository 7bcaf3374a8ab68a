"""Neural networks as scikit-learn estimators. The arithmetic is in ``backprop.py``."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy, deepcopy
from functools import partial
from itertools import islice
from numbers import Integral, Real
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone, is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from mlcourse import costs
from mlcourse.inputs import Fold, check_count, check_penalty, column, numbers, same_length
from mlcourse.models import backprop, stacks
from mlcourse.models.features import Scaling
from mlcourse.models.logistic import answers, every_fold_has_every_class, likeliest, log_chances
from mlcourse.models.reading import classes_and_codes, indicators, new_features, training_features
from mlcourse.models.threads import one_thread

MOST_PARAMETERS = 5_000_000
SNAPSHOTS = 40  # history_ keeps about this many epochs, evenly spaced on a log scale
BLOCK = 150_000  # values handled at once: enough to hide Python's overhead, and they stay in cache
WAITING = 2_000_000  # values in the tables and histories of folds that are trained together


class Job(NamedTuple):
    """A network to train. A row of ``examples`` is a 1, the inputs, and then the targets."""

    net: "NeuralNet"
    examples: np.ndarray
    y: np.ndarray


class NeuralNet(BaseEstimator):
    """What the classifier and the regressor share: ReLU layers, trained by Adam.

    ``hidden`` holds a width for each hidden layer. Training minimises the cost + (λ/2m) Σ W², with
    the biases free, on standardised columns. With ``early_stopping`` it holds back
    ``validation_fraction`` of the rows, stops when their cost has not fallen for ``patience``
    epochs, and keeps the best epoch.

    A subclass says how y is encoded, how the last layer's sums are read, and what they cost.
    """

    theta_: np.ndarray  # every weight and bias
    epoch_: int  # the epoch that theta_ comes from
    history_: dict[int, np.ndarray]  # theta after some of the epochs; 0 is the random start

    def __init__(
        self,
        hidden: Sequence[int] = (32,),
        lam: float = 0.1,
        random_state: int | np.random.RandomState | None = 0,
        *,
        learning_rate: float = 0.01,
        max_epochs: int = 300,
        batch_size: int = 256,
        early_stopping: bool = False,
        validation_fraction: float = 0.2,
        patience: int = 30,
    ) -> None:
        self.hidden = hidden
        self.lam = lam
        self.random_state = random_state
        self.learning_rate = learning_rate
        self.max_epochs = max_epochs
        self.batch_size = batch_size
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.patience = patience

    @one_thread()
    def fit(self, X: Any, y: Any) -> Self:
        job = self._job(*self._read(X, y))
        self._check_settings()
        _train([job])
        return self

    @one_thread()
    def fit_each(self, X: Any, y: Any, settings: Iterable[Mapping[str, Any]]) -> list[Self]:
        """A fitted copy for each of the ``settings``, such as ``{"lam": 1, "random_state": 3}``.

        Each is the network that ``fit`` would give. Those that differ only in ``lam`` and
        ``random_state`` are trained side by side, which is quicker.
        """
        if isinstance(settings, Mapping):
            raise ValueError("settings must be a list of dictionaries, one for each network.")
        blank = clone(self)
        jobs = _variants(blank._job(*blank._read(X, y)), settings)
        _train(jobs)
        return [job.net for job in jobs]

    def predict_path(
        self,
        X: Any,
        y: np.ndarray,
        folds: Sequence[Fold],
        param: str | None,
        values: Sequence[Any],
        probability: bool = False,
    ) -> Iterator[Iterator[np.ndarray]] | None:
        """Folds and values side by side; see ``evaluation.sweeps``."""
        if is_classifier(self) and not every_fold_has_every_class(y, folds):
            return None
        blank = clone(self)
        x, y = blank._read(X, y)
        settings = [{param: value} if param else {} for value in values]

        def along(jobs: list[Job], fold: Fold) -> Iterator[np.ndarray]:
            inputs = jobs[0].net._scaled(x.take(np.concatenate(fold), axis=1))
            return (job.net._answers(inputs, probability) for job in jobs)

        by_fold = (
            _variants(copy(blank)._job(x.take(train, axis=1), y[train]), settings)
            for train, _ in folds
        )
        return map(along, _trained(by_fold), folds)

    @property
    def n_parameters_(self) -> int:
        """How many weights and biases there are."""
        return self.theta_.size

    @property
    def weights_(self) -> list[np.ndarray]:
        """A matrix for each layer, with a row for each unit: its bias, and then its weights."""
        return backprop.unroll(self.theta_, self.sizes_)

    def at_epoch(self, epoch: int) -> Self:
        """The network as it was after one of the epochs in ``history_``."""
        check_is_fitted(self)
        if epoch not in self.history_:
            raise ValueError(f"Epoch {epoch} was not kept. Choose from {list(self.history_)}.")
        earlier = copy(self)
        earlier.theta_, earlier.epoch_ = self.history_[epoch].astype(float), epoch
        return earlier

    def cost_curve(self, X: Any, y: Any) -> pd.Series:
        """The cost of these rows, without the penalty, after each of the epochs in ``history_``."""
        inputs, y = self._as_inputs(X), self._encode(y)
        same_length(X=X, y=y)
        curve = {epoch: self._cost(theta, inputs, y) for epoch, theta in self.history_.items()}
        return pd.Series(curve, name="cost").rename_axis("epoch")

    def _read(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        """Check a table, and learn its columns and classes. Return features × rows, and y."""
        self.__dict__.pop("theta_", None)  # if this fit fails, older weights must not linger
        x, y = training_features(self, X, y)
        return x, self._learn_y(y)

    def _job(self, x: np.ndarray, y: np.ndarray) -> Job:
        """Learn the scales of these rows, and lay them out for training."""
        self._scaling = Scaling.of(x)
        targets = self._learn_targets(y)
        self.n_outputs_ = len(targets)
        # Single precision is quicker, and far finer than the noise of Adam's steps.
        n = 1 + len(x)
        examples = np.ones((len(y), n + len(targets)), np.float32)
        examples[:, 1:n], examples[:, n:] = self._scaling(x).T, targets.T
        return Job(self, examples, y)

    def _check_settings(self) -> None:
        widths: Any = (self.hidden,) if isinstance(self.hidden, Integral) else self.hidden
        if not np.iterable(widths) or isinstance(widths, Iterator):  # that is read only once
            raise ValueError(f"hidden must be a tuple of widths such as (16, 8), not {widths!r}.")
        for width in widths:
            check_count(width, "Each width in hidden")
        self.sizes_ = (self.n_features_in_, *map(int, widths), self.n_outputs_)
        if (count := backprop.count_parameters(self.sizes_)) > MOST_PARAMETERS:
            raise ValueError(
                f"hidden={self.hidden} makes {count:,} parameters; "
                f"the limit is {MOST_PARAMETERS:,}."
            )
        check_penalty(self.lam)
        for name in ("max_epochs", "batch_size", "patience"):
            check_count(getattr(self, name), name)
        for name, top in (("learning_rate", np.inf), ("validation_fraction", 1)):
            if not isinstance(value := getattr(self, name), Real) or not 0 < float(value) < top:
                raise ValueError(f"{name} must be above 0 and below {top}, not {value!r}.")

    def _finish(self, epoch: int, examples: np.ndarray, y: np.ndarray) -> None:
        """Keep the weights of this epoch, once a sample of the examples shows them to be sound."""
        theta, step = self.history_[epoch], 1 + len(y) // 500
        inputs, y = examples[::step, : 1 + self.n_features_in_].T, y[::step]
        advice = f"learning_rate={self.learning_rate} is too high; try a tenth of it."
        if not np.isfinite(theta).all():
            raise ValueError(f"Training diverged: {advice}")
        if self._cost(theta, inputs, y) > 3 * self._cost(self.history_[0], inputs, y):
            warnings.warn(f"Training made the fit worse: {advice}", ConvergenceWarning, 5)
        self.theta_, self.epoch_ = theta.astype(float), epoch

    def _as_inputs(self, X: Any) -> np.ndarray:
        return self._scaled(new_features(self, X))

    def _scaled(self, x: np.ndarray) -> np.ndarray:
        return np.vstack([np.ones(x.shape[1]), self._scaling(x)])

    @one_thread()
    def _scores(self, theta: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        """The last layer's sums, outputs × rows, worked out a block of rows at a time."""
        weights = backprop.unroll(theta.astype(inputs.dtype, copy=False), self.sizes_)
        step = max(256, BLOCK // sum(self.sizes_))
        blocks = (inputs[:, start : start + step] for start in range(0, inputs.shape[1], step))
        return np.hstack([backprop.forward(weights, block)[1] for block in blocks], dtype=float)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "theta_")


def _variants(job: Job, settings: Iterable[Mapping[str, Any]]) -> list[Job]:
    """The same examples, for a copy of the network with each of the settings."""
    nets = [copy(job.net).set_params(**each) for each in settings]
    for net in nets:
        net._check_settings()
        net.random_state = deepcopy(net.random_state)  # a shared generator would link them
    return [job._replace(net=net) for net in nets]


def _trained(by_fold: Iterator[list[Job]]) -> Iterator[list[Job]]:
    """Each fold's jobs, done. As many folds are trained together as ``WAITING`` has room for."""
    while True:
        waiting, values = [], 0
        while values < WAITING and (jobs := next(by_fold, None)):
            waiting.append(jobs)
            parameters = sum(backprop.count_parameters(job.net.sizes_) for job in jobs)
            values += jobs[0].examples.size + SNAPSHOTS * parameters
        if not waiting:
            return
        with one_thread():
            _train([job for jobs in waiting for job in jobs])
        yield from waiting


def _train(jobs: Iterable[Job]) -> None:
    for stack in _in_stacks(jobs):
        with np.errstate(over="ignore", invalid="ignore"):  # _finish reports divergence
            epoch = _train_stack(stack)
            for net, examples, y in stack:
                net._finish(epoch, examples, y)


def _in_stacks(jobs: Iterable[Job]) -> Iterator[list[Job]]:
    """Jobs that can take their steps together. Tables of one length are neighbours."""
    alike = defaultdict(list)
    for job in sorted(jobs, key=lambda job: len(job.y)):
        net, steps = job.net, stacks.steps_per_epoch(len(job.y), job.net.batch_size)
        alone = id(net) if net.early_stopping else None
        alike[net.sizes_, steps, net.learning_rate, net.max_epochs, alone].append(job)
    for (sizes, steps, *_), group in alike.items():
        stack, values = list[Job](), 0
        for job in group:
            own = len(job.y) // steps * sum(sizes) + 2 * backprop.count_parameters(sizes)
            if stack and values + own > BLOCK:
                yield stack
                stack, values = [], 0
            stack.append(job)
            values += own
        yield stack


def _draws(jobs: Sequence[Job]) -> Iterator[tuple[np.ndarray, stacks.Shuffler]]:
    """Each network's first theta, and its shuffler. One seed on as many rows is drawn only once."""
    drawn = {}
    for net, examples, _ in jobs:
        seed = net.random_state
        if (key := (seed if isinstance(seed, Integral) else net, len(examples))) not in drawn:
            random = check_random_state(seed)
            drawn[key] = backprop.initial_theta(net.sizes_, random), partial(random.permutation)
        yield drawn[key]


def _train_stack(jobs: Sequence[Job]) -> int:
    """Fill in each network's ``history_``, and return the epoch to keep."""
    nets, tables = [job.net for job in jobs], [job.examples for job in jobs]
    first, examples, y = jobs[0]
    starts, shufflers = zip(*_draws(jobs), strict=True)
    theta = np.array(starts, np.float32)
    if first.early_stopping:
        held = _held_back(y, first.validation_fraction, is_classifier(first), shufflers[0])
        held_inputs, tables = examples[held, : 1 + first.n_features_in_].T, [examples[~held]]
    epochs = stacks.epochs(
        theta,
        first.sizes_,
        first._link(),
        tables,
        lams=[net.lam for net in nets],
        shufflers=shufflers,
        rate=float(first.learning_rate),
        steps=stacks.steps_per_epoch(len(tables[0]), first.batch_size),
    )
    wanted = set(np.rint(np.geomspace(1, first.max_epochs, SNAPSHOTS)).tolist())
    history, lowest = {0: theta.copy()}, np.inf
    best: dict[int, np.ndarray] = {}
    for epoch in islice(epochs, first.max_epochs):
        if epoch in wanted:
            history[epoch] = theta.copy()
        if first.early_stopping:
            if (cost := first._cost(theta[0], held_inputs, y[held])) < lowest or not best:
                best, lowest = {epoch: theta.copy()}, cost
            elif epoch - max(best) >= first.patience:
                break
    history |= {epoch: theta} | best
    for row, net in enumerate(nets):
        net.history_ = {kept: history[kept][row] for kept in sorted(history)}
    return max(best, default=epoch)


def _held_back(
    y: np.ndarray, fraction: float, by_class: bool, shuffler: stacks.Shuffler
) -> np.ndarray:
    """A mask of random rows, spread evenly over y. Each class keeps a row to train on."""
    by_y = np.lexsort([shuffler(len(y)), y])
    spare = np.delete(by_y, np.unique(y[by_y], return_index=True)[1] if by_class else 0)
    if not 0 < (count := round(fraction * len(y))) <= len(spare):
        raise ValueError(
            f"Too few rows for early_stopping: validation_fraction={fraction} of "
            f"{len(y)} leaves too few to validate or to train on."
        )
    held = np.zeros(len(y), dtype=bool)
    held[spare[((np.arange(count) + 0.5) * len(spare) / count).astype(int)]] = True
    return held


class NeuralNetClassifier(ClassifierMixin, NeuralNet):
    """A network that minimises the log cost. See ``NeuralNet`` for its settings.

    Two classes share one sigmoid output. Three or more have an output each, and a softmax.
    """

    def predict(self, X: Any) -> np.ndarray:
        inputs = self._as_inputs(X)
        return self.classes_[likeliest(self._scores(self.theta_, inputs))]

    def predict_proba(self, X: Any) -> np.ndarray:
        inputs = self._as_inputs(X)
        return self._chances(self.theta_, inputs)

    def _answers(self, inputs: np.ndarray, probability: bool) -> np.ndarray:
        return answers(self._scores(self.theta_, inputs)[:, None], probability)

    def _chances(self, theta: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        return np.exp(log_chances(self._scores(theta, inputs))).T

    def _cost(self, theta: np.ndarray, inputs: np.ndarray, codes: np.ndarray) -> float:
        return float(costs.log_loss(codes, self._chances(theta, inputs)).mean())

    def _learn_y(self, y: np.ndarray) -> np.ndarray:
        self.classes_, codes = classes_and_codes(y)
        return codes

    def _learn_targets(self, codes: np.ndarray) -> np.ndarray:
        return indicators(codes)

    def _encode(self, y: Any) -> np.ndarray:
        labels = column(y, "y")
        codes = pd.Index(self.classes_).get_indexer(labels)
        if (codes < 0).any():
            raise ValueError(f"y has a class that training never saw: {labels[codes.argmin()]}.")
        return codes

    def _link(self) -> backprop.Link:
        return backprop.sigmoid if self.n_outputs_ == 1 else backprop.softmax


class NeuralNetRegressor(RegressorMixin, NeuralNet):
    """A network that minimises the squared cost. See ``NeuralNet`` for its settings.

    It trains on standardised y, so that λ and the learning rate mean the same in any units.
    """

    def predict(self, X: Any) -> np.ndarray:
        inputs = self._as_inputs(X)
        return self._values(self.theta_, inputs)

    def _answers(self, inputs: np.ndarray, probability: bool) -> np.ndarray:
        return self._values(self.theta_, inputs)[None]

    def _values(self, theta: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        return self._scores(theta, inputs)[0] * self._y_std + self._y_mean

    def _cost(self, theta: np.ndarray, inputs: np.ndarray, y: np.ndarray) -> float:
        return float(costs.squared_loss(y, self._values(theta, inputs)).mean())

    def _learn_y(self, y: np.ndarray) -> np.ndarray:
        return self._encode(y)

    def _learn_targets(self, y: np.ndarray) -> np.ndarray:
        targets = y[None]
        scaling = Scaling.of(targets)
        self._y_mean = scaling.mean.item()
        self._y_std = np.nan_to_num(scaling.std.item(), posinf=0)  # ∞ marks a constant y
        return scaling(targets)

    def _encode(self, y: Any) -> np.ndarray:
        return numbers(y, "y")

    def _link(self) -> backprop.Link:
        return backprop.identity
