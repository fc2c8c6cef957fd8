"""A scale of odds: score = base_score + pdo / ln 2 * (ln(good / bad) - ln(base_odds))."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import isfinite, log
from typing import Any, Self

from fastscore.errors import UsageError
from fastscore.fitting.draft import Entry
from fastscore.fitting.readable import Number, rounded

KEYS = ("base_score", "base_odds", "pdo")


@dataclass(frozen=True)
class OddsScale:
    base_score: Number = 600
    base_odds: Number = 50
    pdo: Number = 20

    @classmethod
    def of(cls, *settings: Mapping[str, Any]) -> Self:
        """Later settings win."""
        return cls(**{key: each[key] for each in settings for key in KEYS if each.get(key) is not None})

    def checked(self) -> Self:
        for fine, problem in (
            (abs(self.base_score) <= 1e9, "--base-score must be a number within a billion of 0"),
            (
                self.base_odds > 0 and isfinite(self.base_odds),
                "--base-odds must be a positive number: the goods for each bad",
            ),
            (1 <= self.pdo <= 1e9, "--pdo must be from 1 to a billion, as points are whole"),
        ):
            if not fine:
                raise UsageError(problem)
        return self

    @property
    def factor(self) -> float:
        """The points for a unit of log-odds."""
        return self.pdo / log(2)

    @property
    def even_odds(self) -> float:
        return self.base_score - self.factor * log(self.base_odds)

    @property
    def prediction(self) -> Entry:
        intercept, slope = rounded(self.even_odds / self.factor, 12), rounded(-1 / self.factor, 12)
        return {"link": "logit", "intercept": intercept, "slope": slope}
