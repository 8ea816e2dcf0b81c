"""Drive any library's calibrator: the one place that knows how their calling conventions differ."""

import copy
import dataclasses
import inspect
import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from calib.calibrators import Calibrator
from calib.designs import PUBLISHED
from calib.errors import InputError, require, unknown
from calib.loading import load
from calib.maps import Map, Opaque
from calib.measures.integration import own_map
from calib.numerics import Array, logit
from calib.sample import Sample

FIT_METHODS = ("fit", "partial_fit", "update", "train_calibration")
PREDICT_METHODS = ("predict_proba", "calibrate", "predict", "transform", "__call__")
INPUTS: dict[str, Callable[[Array], Array]] = {
    "vector": lambda q: q,
    "column": lambda q: q[:, None],
    "pair": lambda q: np.column_stack([1 - q, q]),
    "logit": logit,
    "logit_column": lambda q: logit(q)[:, None],
}
_DETECTED_INPUTS = ("vector", "column", "pair")  # logits cannot be told from probabilities by trying them
_STREAM_BATCH = 500
FUNCTION = "function"


@dataclass(frozen=True)
class Convention:
    """How to call a calibrator. What is None is detected.

    `fit` and `predict` are method names; `fit` is "function" for a plain `fit(scores, outcomes) -> callable`.
    `input` is one of INPUTS. `column` picks the positive class from an output with several columns.
    """

    fit: str | None = None
    predict: str | None = None
    input: str | None = None
    column: int = -1

    @staticmethod
    def of(stated: Mapping[str, Any]) -> "Convention":
        names = [field.name for field in dataclasses.fields(Convention)]
        require(isinstance(stated, Mapping), f"a convention is a mapping with any of {', '.join(names)}")
        for name in stated.keys() - set(names):
            raise unknown("part of a convention", name, names)
        if stated.get("input") not in (None, *INPUTS):
            raise unknown("input", stated["input"], INPUTS)
        for name in ("fit", "predict"):
            require(isinstance(stated.get(name), str | None), f"{name} must be the name of a method")
        require(isinstance(stated.get("column", -1), int), "column must be a whole number")
        return Convention(**stated)

    @property
    def streams(self) -> bool:
        return self.fit in ("partial_fit", "update")

    def __str__(self) -> str:
        return f"fit={self.fit}, predict={self.predict}, input={self.input}, column={self.column}"

    def train(self, model: Any, scores: Array, outcomes: Array, weights: Array | None = None) -> Any:
        """Fit, and return the object that predicts. The arrays are passed as they are, not copied."""
        assert self.fit is not None
        assert self.input is not None
        step = _STREAM_BATCH if self.streams else len(scores)
        for start in range(0, len(scores), step):
            rows = slice(start, start + step)
            call = model if self.fit == FUNCTION else getattr(model, self.fit)
            extra = {} if weights is None else {"sample_weight": weights[rows].copy()}
            returned = call(INPUTS[self.input](scores[rows]), outcomes[rows], **extra)
            if self.fit == FUNCTION or (self._predictor(returned) and not hasattr(returned, "__array__")):
                model = returned
        return model

    def probabilities(self, model: Any, scores: Array) -> Array:
        """The positive class's probabilities. An output of any other shape is returned as it is."""
        assert self.input is not None
        name = self._predictor(model)
        if name is None:
            raise TypeError(f"the fitted {type(model).__name__} has none of {', '.join(self._predictors)}")
        output = getattr(model, name)(INPUTS[self.input](scores))
        values = np.asarray(_of_tuple(output) if isinstance(output, tuple) else output, dtype=np.float64)
        return values[:, self.column] if values.ndim == 2 and values.shape[1] <= 2 else values

    @property
    def _predictors(self) -> tuple[str, ...]:
        return PREDICT_METHODS if self.predict is None else (self.predict,)

    def _predictor(self, model: Any) -> str | None:
        return next((name for name in self._predictors if callable(getattr(model, name, None))), None)


def _of_tuple(parts: tuple[Any, ...]) -> Any:
    """Two columns if they are the two classes' probabilities, and else the first part, as before an interval."""
    pair = len(parts) == 2 and np.ndim(parts[0]) == np.ndim(parts[1]) == 1 and len(parts[0]) == len(parts[1])
    return np.column_stack(parts) if pair and np.allclose(np.add(*parts), 1) else parts[0]


@dataclass(eq=False, kw_only=True)
class Foreign(Calibrator):
    """Any class, factory, unfitted instance or `fit(scores, outcomes) -> callable`, or its name as text.

    >>> from calib import exact_error
    >>> design, sample = PUBLISHED["slope"], PUBLISHED["slope"].draw(4000)
    >>> method = Foreign(target="calib:PlattScaling", arguments={"penalty": 1.0})
    >>> exact_error(design, method.fit(sample.scores, sample.outcomes)) < 0.03
    True
    """

    target: Any
    arguments: dict[str, Any] = field(default_factory=dict)
    convention: Convention = Convention()

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._loaded()  # a worker that lacks it says so at once, and its import is not timed as a fit

    def validate(self) -> None:
        """Check what can be checked without running the target."""
        target = self._loaded()
        if inspect.isclass(target) or inspect.isroutine(target):
            data = (None, None) if self._is_function() else ()
            try:
                inspect.signature(target).bind(*data, **self.arguments)
            except TypeError as error:
                raise InputError(f"cannot call {target.__name__}: {error}") from None
            except ValueError:  # compiled code with no signature
                pass
        if not self._is_function() and not inspect.isroutine(target) and not hasattr(target, "func"):
            self._fit_method(target)
            built = not inspect.isclass(target) and self.arguments
            require(not built, f"this {type(target).__name__} is already built; to pass arguments, name its class")

    def build(self) -> Any:
        """A new, unfitted model."""
        target = self._loaded()
        if self._is_function():
            return lambda scores, outcomes, **options: target(scores, outcomes, **options, **self.arguments)
        if inspect.isclass(target) or not any(hasattr(target, name) for name in self._fit_methods):
            return target(**copy.deepcopy(self.arguments))
        return copy.deepcopy(target)

    def detect(self) -> Convention:
        """The stated convention, completed by trying the target on a small, easy sample."""
        key = repr((self.target, self.arguments, self.convention)) if isinstance(self.target, str) else None
        found: Convention | None = self.__dict__.get("_found") or _FOUND.get(key)
        if found is None:
            # Trying it out must not move the random numbers of the replicate that happens to come first.
            states = random.getstate(), np.random.get_state()  # noqa: NPY002
            try:
                found = self._found = self._probe()
            finally:
                random.setstate(states[0])
                np.random.set_state(states[1])  # noqa: NPY002
            if key is not None:
                _FOUND[key] = found
        return found

    def fit_map(self, sample: Sample) -> Map:
        convention = self.detect()
        model = convention.train(self.build(), sample.scores.copy(), sample.outcomes.astype(int), sample.weights)
        exact = own_map(model) if (convention.predict, convention.input) == ("predict", "vector") else None
        return exact or Opaque(lambda scores: convention.probabilities(model, scores))

    def _probe(self) -> Convention:
        fit = FUNCTION if self._is_function() else self._fit_method(self.build())
        stated = dataclasses.replace(self.convention, fit=fit)
        if stated.input and stated.predict:
            return stated
        sample = PUBLISHED["slope"].draw(400)
        errors: dict[str, str] = {}
        misshapen = None
        for form in (stated.input,) if stated.input else _DETECTED_INPUTS:
            trial = dataclasses.replace(stated, input=form)
            try:
                model = trial.train(self.build(), sample.scores.copy(), sample.outcomes.astype(int))
                trial = dataclasses.replace(trial, predict=stated.predict or trial._predictor(model))
                if trial.probabilities(model, sample.scores[:7].copy()).shape == (7,):
                    return trial
                misshapen = misshapen or trial
            except Exception as error:
                errors.setdefault(f"{type(error).__name__}: {' '.join(str(error).split())[:150]}", form)
        if misshapen:
            return misshapen
        tried = "; ".join(error if len(errors) == 1 else f"as a {form}, {error}" for error, form in errors.items())
        raise RuntimeError(f"no form of input works: {tried}")

    def _loaded(self) -> Any:
        if "_object" not in self.__dict__:
            self._object = load(self.target) if isinstance(self.target, str) else self.target
        return self._object

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name != "_object"}

    def _is_function(self) -> bool:
        """Whether the target takes the data itself: it needs two positional arguments."""
        target = self._loaded()
        if self.convention.fit is not None or inspect.isclass(target) or not callable(target):
            return self.convention.fit == FUNCTION
        if any(hasattr(target, name) for name in FIT_METHODS):
            return False
        needed = [
            name
            for name, parameter in inspect.signature(target).parameters.items()
            if parameter.default is parameter.empty and parameter.kind <= parameter.POSITIONAL_OR_KEYWORD
        ]
        return len(set(needed) - set(self.arguments)) >= 2

    @property
    def _fit_methods(self) -> tuple[str, ...]:
        return FIT_METHODS if self.convention.fit is None else (self.convention.fit,)

    def _fit_method(self, model: Any) -> str:
        for name in self._fit_methods:
            if callable(getattr(model, name, None)):
                return name
        label = getattr(model, "__name__", type(model).__name__)
        raise InputError(f"{label} is not a calibrator: it has none of the methods {', '.join(self._fit_methods)}")


_FOUND: dict[str | None, Convention] = {}


def as_method(
    target: Any, arguments: Mapping[str, Any] | None = None, convention: Mapping[str, Any] | None = None
) -> Calibrator:
    """A checked method for a study: the calibrator itself if it is built on ours, and adapted otherwise."""
    method: Calibrator = Foreign(
        target=target, arguments=dict(arguments or {}), convention=Convention.of(convention or {})
    )
    method.validate()
    loaded = load(target) if isinstance(target, str) else target
    kind: Any = loaded if inspect.isclass(loaded) else type(loaded)
    from_file = isinstance(target, str) and ".py:" in target  # workers can load it only by that name
    native = issubclass(kind, Calibrator) and (kind.fit, kind.predict) == (Calibrator.fit, Calibrator.predict)
    if native and not from_file and not convention:
        method = kind(**(arguments or {})) if kind is loaded else loaded
        method.validate()
    elif native:
        vars(method)["order"] = kind.order
    return method
