"""Rescorla-Wagner: the cues on a trial share one prediction error."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from .arrays import Floats, dot, reduce_runs
from .data import Data
from .episodes import Episodes, Trial
from .model import Parameter, Values
from .network import Network

RATE = Parameter("rate", 0, 1, 0.3, "Learning rate", warp=1.5)
RATE_ABSENT = Parameter(
    "rate_absent",
    0,
    1,
    np.nan,
    "Learning rate on trials without the effect; unless set, the same as rate",
    free=False,
    optional=True,
)


class RescorlaWagner(Network):
    name = "rw"
    title = "Rescorla-Wagner"
    parameters = (RATE, RATE_ABSENT)

    def start(self, episodes: Episodes, values: Values) -> None:
        self.weights = self.zeros(episodes.n_cues)
        self.error, self.part = self.zeros(2)
        self.always = [shown.all() for shown in episodes.cues.swapaxes(0, 1)]
        self.rate = values["rate"]
        absent = values["rate_absent"]
        same = np.isnan(absent)
        self.rate_absent = None if same.all() else np.where(same, self.rate, absent)
        by_name = np.array([values[_salience(cue)] for cue in self.cue_names])
        self.salience = None
        if (by_name != 1).any():
            self.salience = np.take_along_axis(by_name, episodes.cue[:, None], axis=0)

    def output(self, cues: Floats) -> Floats:
        return dot(self.weights, cues)

    def learn(self, trial: Trial) -> None:
        """Cue by cue and in place, which keeps the work in the processor's cache."""
        error = trial.outcome if len(self.weights) else self.error
        for cue, weight in enumerate(self.weights):
            error = np.subtract(error, self.if_present(cue, trial, weight), out=self.error)
        if self.rate_absent is None:
            error *= self.rate
        else:
            error *= np.where(trial.outcome, self.rate, self.rate_absent)
        for cue, weight in enumerate(self.weights):
            step = error if self.salience is None else error * self.salience[cue]
            weight += self.if_present(cue, trial, step)

    def if_present(self, cue: int, trial: Trial, amount: Floats) -> Floats:
        return amount if self.always[cue] else np.multiply(trial.cues[cue], amount, out=self.part)

    def parameters_for(self, cues: Sequence[str]) -> tuple[Parameter, ...]:
        return self.parameters + tuple(
            Parameter(_salience(cue), 0, 1, 1, f"Salience of {cue}", free=False, optional=True)
            for cue in cues
        )

    def limits(
        self, data: Data, values: Values, free: Collection[str]
    ) -> Mapping[str, tuple[Floats, Floats]]:
        edges, pattern, _ = data.units
        owner = np.repeat(data.episode_participant, np.diff(edges))
        active = np.zeros(len(pattern))
        for cue, present in zip(data.cues, data.patterns.T, strict=True):
            active += present[pattern] * values[_salience(cue)][owner]
        high = highest_stable_rate(data, active)

        # Only rate times salience matters, so with every salience free the rate is held.
        anchored = data.trained @ np.array([_salience(cue) not in free for cue in data.cues], bool)
        has_anchor = reduce_runs(np.logical_or, anchored, data.episode_edges)
        is_trained = np.diff(data.trial_edges[data.episode_edges]) > 0
        held = (
            is_trained & ~has_anchor & ("rate_absent" not in free) & np.isnan(values["rate_absent"])
        )
        return {"rate": (high * held, high), "rate_absent": (0 * high, high)}


def highest_stable_rate(data: Data, active: Floats) -> Floats:
    """The delta rule diverges once the rate times the active inputs of some pattern passes 2."""
    most = reduce_runs(np.maximum, active, data.units[0][data.episode_edges])
    result: Floats = 2 / np.maximum(most, 2)
    return result


def _salience(cue: str) -> str:
    return f"salience_{cue}"
