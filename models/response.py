"""From a model's predictions to a participant's answers: the rating scale and the choice rule."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from .arrays import Bools, Floats, edges_of, logistic, ratio, sum_runs
from .model import SENSITIVITY, Model, Values
from .questions import Asked, Questions

LEAST_NOISE = 0.01
LEAST_CHANCE = 1e-12
# Differences smaller than this are rounding, and must not pass for a slope or a correlation.
LEAST_SPREAD = 1e-9


def on_scale(prediction: Floats, signed: Bools, intercept: Floats, slope: Floats) -> Floats:
    return np.where(signed, prediction, intercept + slope * np.abs(prediction))


def choice_rule(forecast: Floats, sensitivity: Floats) -> Floats:
    """The chance of predicting the effect."""
    return logistic(sensitivity * _evidence(forecast))


def _evidence(forecast: Floats) -> Floats:
    return np.clip(forecast, 0, 1) - 0.5


class Part:
    """One kind of question among those asked, with sums over each participant's."""

    def __init__(self, asked: Asked, member: Bools) -> None:
        self.where = np.flatnonzero(member)
        self.count = np.bincount(asked.owner[self.where], minlength=len(asked.participants))
        self._edges = edges_of(self.count)

    def __bool__(self) -> bool:
        return bool(len(self.where))

    def pick(self, values: Floats) -> Floats:
        return values if len(self.where) == values.shape[-1] else values.take(self.where, axis=-1)

    def each(self, per_participant: Floats) -> Floats:
        return per_participant.repeat(self.count, axis=-1)

    def sum(self, values: Floats) -> Floats:
        return sum_runs(values, self._edges)

    def mean(self, values: Floats) -> Floats:
        return ratio(self.sum(values), self.count)

    def correlation(self, x: Floats, y: Floats) -> Floats:
        x, y = x - self.each(self.mean(x)), y - self.each(self.mean(y))
        spread_x, spread_y = np.sqrt(self.mean(x * x)), np.sqrt(self.mean(y * y))
        varied = (spread_x > LEAST_SPREAD) & (spread_y > LEAST_SPREAD)
        return ratio(self.mean(x * y), spread_x * spread_y * varied).clip(-1, 1)


@dataclass
class Match:
    """How well predictions match answers. Arrays are `[setting, participant]` or `[.., answer]`."""

    answers: Floats
    squared_error: Floats
    log_likelihood: Floats
    loss: Floats
    parameters: dict[str, Floats] = field(default_factory=dict)


class Answers:
    """Some participants' answers, ready to be matched with predictions."""

    def __init__(self, model: Model, questions: Questions, asked: Asked) -> None:
        forecast = questions.forecast[asked.index]
        self._direct = model.predicts_answers
        self.ratings = Part(asked, ~forecast)
        self.unsigned = Part(asked, ~forecast & ~questions.signed[asked.index] & (not self._direct))
        self.choices = Part(asked, forecast)
        self.given: Floats = questions.answer[asked.index]

    def match(self, predictions: Floats, values: Values, free: Collection[str]) -> Match:
        """Match at the best values of the free response parameters, which need no search."""
        answers = predictions.copy() if self.unsigned or self.choices else predictions
        fitted: dict[str, Floats] = {}
        if part := self.unsigned:
            size = part.pick(predictions)
            intercept, slope = _line(part, np.abs(size), part.pick(self.given), values, free)
            answers[:, part.where] = part.each(intercept) + part.each(slope) * np.abs(size)
            fitted |= {"intercept": intercept, "slope": slope}

        n = self.ratings.count
        error = self.ratings.sum((self.ratings.pick(answers) - self.ratings.pick(self.given)) ** 2)
        variance = np.maximum(error / np.maximum(n, 1), LEAST_NOISE**2)
        log_likelihood = -0.5 * (n * np.log(2 * np.pi * variance) + error / variance)
        if not (part := self.choices):
            return Match(answers, error, log_likelihood, error, fitted)

        chance, said_yes = part.pick(predictions), part.pick(self.given) == 1
        if not self._direct:
            sensitivity = np.broadcast_to(values["sensitivity"], error.shape)
            if "sensitivity" in free:
                sensitivity = _best_sensitivity(part, _evidence(chance) * (2.0 * said_yes - 1))
            chance = choice_rule(chance, part.each(sensitivity))
            fitted["sensitivity"] = sensitivity
        answers[:, part.where] = chance
        chance_of_answer = np.where(said_yes, chance, 1 - chance)
        log_likelihood += part.sum(np.log(np.maximum(chance_of_answer, LEAST_CHANCE)))
        loss = np.where(part.count > 0, -log_likelihood, error)
        return Match(answers, error, log_likelihood, loss, fitted)


def _line(
    part: Part, x: Floats, y: Floats, values: Values, free: Collection[str]
) -> tuple[Floats, Floats]:
    """Least squares with a slope that is not negative."""
    mean_x, mean_y = part.mean(x), part.mean(y)
    intercept = np.broadcast_to(values["intercept"], mean_x.shape)
    slope = np.broadcast_to(values["slope"], mean_x.shape)
    if "slope" in free:
        if "intercept" in free:
            x, y = x - part.each(mean_x), y - part.each(mean_y)
        else:
            y = y - part.each(intercept)
        variance = part.mean(x * x)
        slope = ratio(part.mean(x * y), variance * (variance > LEAST_SPREAD**2), 0).clip(min=0)
    if "intercept" in free:
        intercept = mean_y - slope * mean_x
    return intercept, slope


def _best_sensitivity(part: Part, agreement: Floats) -> Floats:
    """Newton's method. From zero it climbs to the one maximum without overshooting."""
    sensitivity = np.zeros((len(agreement), len(part.count)))
    for _ in range(10):
        against = part.each(-sensitivity)
        against *= agreement
        pull = logistic(against, out=against)
        pull *= agreement
        step = ratio(part.sum(pull), part.sum(pull * (agreement - pull)), 0)
        sensitivity = (sensitivity + step).clip(0, SENSITIVITY.high)
    return sensitivity
