"""The prior, the likelihood, and what is asked of the posterior.

Strengths are signed here: positive generates, negative prevents, and zero is no link. They come
as one array for each cue, and these broadcast, so a mesh and a set of samples are treated alike.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import compress
from math import prod
from typing import NamedTuple, cast

import numpy as np

from ..arrays import Bools, Floats

Strengths = Sequence[Floats] | Floats
Totals = tuple[Floats, ...]
"""Over some cues: log L, the generators' and the preventers' H / L, and the number of each."""
# Single precision, so that sums and products keep the precision of the strengths.
_ZERO, _UNIT = (cast(Floats, np.array(value, np.float32)) for value in (0, 1))
NO_TOTALS: Totals = (_ZERO,) * 5

# The log-likelihood of the impossible. Being finite, it can be multiplied by a count of zero.
IMPOSSIBLE = -1e7


@dataclass(frozen=True)
class Prior:
    alpha: float
    polarity: tuple[int, ...]
    """For each cue: 1 generative, -1 preventive, 0 unknown."""
    doubted: tuple[bool, ...]
    """For each cue: whether half of the prior mass goes to there being no link."""

    def states(self, cue: int) -> dict[int, float]:
        """The prior mass of generating (1), preventing (-1) and having no link (0)."""
        signs = [self.polarity[cue]] if self.polarity[cue] else [-1, 1]
        linked = 0.5 if self.doubted[cue] else 1.0
        masses = dict.fromkeys(signs, linked / len(signs))
        return masses | {0: 0.5} if self.doubted[cue] else masses

    def log_density(self, strengths: Strengths) -> Floats:
        """The sparse-and-strong density within an assignment of polarities, up to a constant.

        A sum over i of `H_i * prod(L_j, j != i)` is `prod(L) * sum(H_i / L_i)`. Taking the mean
        in place of the sum gives every assignment the same mass, since H and L have one integral.
        """
        if not self.alpha:
            return _ZERO
        return self.log_density_of(self.totals(strengths))

    def log_density_of(self, totals: Totals) -> Floats:
        log_low, generators, preventers, n_generators, n_preventers = totals
        no_generator, under_two = _stand_ins(n_generators, n_preventers)
        generative = (generators + no_generator) / (n_generators + no_generator)
        preventive = (preventers + under_two) / (n_preventers + under_two)
        result: Floats = log_low + np.log(generative * preventive)
        return result

    def over(self, cues: Bools) -> "Prior":
        polarity, doubted = compress(self.polarity, cues), compress(self.doubted, cues)
        return Prior(self.alpha, tuple(polarity), tuple(doubted))

    def coupling(self) -> Floats:
        """The density is the sum of these coefficients times `coupled_terms`.

        The axes are the number of preventers, and the powers (0 or 1) of the generators' and the
        preventers' totals of `H / L`. Where `alpha` is not 0, no link may be in doubt.
        """
        if not self.alpha:
            return np.ones((1, 1, 1))
        n_preventers = np.arange(1.0 + sum(sign <= 0 for sign in self.polarity))[:, None, None]
        n_generators = len(self.polarity) - n_preventers
        no_generator, under_two = _stand_ins(n_generators, n_preventers)
        generative = np.where([[False], [True]], 1, no_generator) / (n_generators + no_generator)
        preventive = np.where([False, True], 1, under_two) / (n_preventers + under_two)
        return np.asarray(generative * preventive)

    def coupled_terms(self, strengths: Strengths) -> Floats:
        """The terms of `coupling`. Those of two sets of cues multiply as polynomials do."""
        if not self.alpha:
            return np.ones((1, 1, 1) + (1,) * strengths[0].ndim)
        log_low, generators, preventers, _, n_preventers = self.totals(strengths)
        low = np.exp(log_low)
        powers = np.array(
            [[low, low * preventers], [low * generators, low * generators * preventers]]
        )
        return np.array([powers * (n_preventers == n) for n in range(len(self.coupling()))])

    def totals(self, strengths: Strengths) -> Totals:
        return reduce(add_totals, map(self.terms, strengths), NO_TOTALS)

    def terms(self, signed: Floats) -> Totals:
        """What one cue adds to the totals."""
        log_low = -self.alpha * np.abs(signed)
        generates, prevents = (signed > 0).astype(signed.dtype), (signed < 0).astype(signed.dtype)
        high_over_low = np.exp(-self.alpha - 2 * log_low)
        return log_low, high_over_low * generates, high_over_low * prevents, generates, prevents


def add_totals(left: Totals, right: Totals) -> Totals:
    return tuple(map(np.add, left, right))


def _stand_ins(n_generators: Floats, n_preventers: Floats) -> tuple[Bools, Bools]:
    """Where a 1 joins each mean: an empty team's factor is 1, and a lone preventer has H + L."""
    return n_generators == 0, n_preventers < 2


class Product(NamedTuple):
    """The product of one of `FACTORS` over some cues."""

    factor: str
    cues: tuple[int, ...]

    def of(self, strengths: Strengths) -> Floats:
        return prod((FACTORS[self.factor](strengths[cue]) for cue in self.cues), start=np.ones(()))

    def over(self, cues: Bools) -> "Product":
        """The part that belongs to these cues, which are numbered afresh."""
        own = tuple(place for place, cue in enumerate(np.flatnonzero(cues)) if cue in self.cues)
        return Product(self.factor, own) if own else ONE


ONE = Product("idle", ())
FACTORS: dict[str, Callable[[Floats], Floats]] = {
    "idle": lambda w: 1 - np.abs(w),
    "spares": lambda w: 1 + np.minimum(w, 0),
    "no generator": lambda w: 1.0 * (w <= 0),
    "no generator, spares": lambda w: (w <= 0) * (1 + w),
    "no link": lambda w: 1.0 * (w == 0),
}
_EXPANSIONS = {
    "forecast": {"spares": 1, "idle": -1},
    "strength": {"spares": 1, "idle": -1, "no generator, spares": 1, "no generator": -1},
    "p_preventive": {"no generator": 1, "no link": -1},
    "p_link": {"no link": -1},
}


class Query(NamedTuple):
    """A posterior mean to find, about the cues that are on in `probe`."""

    measure: str
    probe: tuple[bool, ...]

    def of(self, strengths: Strengths) -> Floats:
        if self.measure == "forecast":
            return chance_of_effect(strengths, np.array(self.probe))
        if sum(self.probe) == 1:
            strength = strengths[self.probe.index(True)]
        else:
            generated, spared = _combine(strengths, self.probe)
            strength = np.where(generated > 0, generated * spared, spared - 1)
        if self.measure == "strength":
            return strength
        return (strength < 0 if self.measure == "p_preventive" else strength != 0).astype(float)

    def as_products(self) -> dict[Product, int]:
        """The same as `of`, as a signed sum of products over the cues."""
        cues = tuple(compress(range(len(self.probe)), self.probe))
        if not cues:
            return {}
        terms = {Product(factor, cues): sign for factor, sign in _EXPANSIONS[self.measure].items()}
        return terms | {ONE: 1} if self.measure == "p_link" else terms


def single_cues(n_cues: int) -> list[Query]:
    return [Query("strength", tuple(row)) for row in np.eye(n_cues, dtype=bool).tolist()]


def chance_of_effect(strengths: Strengths, pattern: Bools) -> Floats:
    generated, spared = _combine(strengths, pattern.tolist())
    return generated * spared


def log_chance(chance: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.maximum(np.log(chance), IMPOSSIBLE)


def error_of_mean(runs: Floats) -> Floats:
    """Three standard errors, from independent runs along the first axis."""
    return np.asarray(3 * runs.std(axis=0, ddof=1) / np.sqrt(len(runs)))


def _combine(strengths: Strengths, present: Sequence[bool]) -> tuple[Floats, Floats]:
    """The chances that some generator acts, and that no preventer does."""
    idle = spared = _UNIT
    for signed, on in zip(strengths, present, strict=True):
        if on and (signed > 0).any():
            idle = idle * (1 - np.maximum(signed, 0))
        if on and (signed < 0).any():
            spared = spared * (1 + np.minimum(signed, 0))
    return 1 - idle, spared
