"""Score, fit and validate scorecards: models that code each predictor and add the codes up."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fastscore.errors import CardError, DataError, FastscoreError, GateError, UsageError
from fastscore.version import __version__ as __version__

if TYPE_CHECKING:
    from fastscore.batch import Summary as Summary
    from fastscore.batch import run as run
    from fastscore.card import Card as Card
    from fastscore.card import load as load
    from fastscore.card import load_all as load_all
    from fastscore.engine import expr as expr
    from fastscore.engine import warm_up as warm_up
    from fastscore.estimators import CardClassifier as CardClassifier
    from fastscore.estimators import CardRegressor as CardRegressor
    from fastscore.evidence.checking import Check as Check
    from fastscore.evidence.checking import check as check
    from fastscore.evidence.comparison import Comparison as Comparison
    from fastscore.evidence.comparison import compare as compare
    from fastscore.evidence.evaluation import Evaluation as Evaluation
    from fastscore.evidence.evaluation import Scales as Scales
    from fastscore.evidence.evaluation import evaluate as evaluate
    from fastscore.evidence.screening import Screening as Screening
    from fastscore.evidence.screening import screen as screen
    from fastscore.evidence.stability import Drift as Drift
    from fastscore.evidence.stability import drift as drift
    from fastscore.exchange import export as export
    from fastscore.exchange import from_optbinning as from_optbinning
    from fastscore.exchange import from_pmml as from_pmml
    from fastscore.exchange import from_scorecardpy as from_scorecardpy
    from fastscore.exchange import to_pmml as to_pmml
    from fastscore.exchange import to_sql as to_sql
    from fastscore.fitting import best_cuts as best_cuts
    from fastscore.fitting import fit as fit
    from fastscore.report.data import to_json as to_json
    from fastscore.report.forms import to_html as to_html
    from fastscore.report.forms import to_text as to_text
    from fastscore.scoring import score as score

# Each name loads on first use, so that scoring never pays for numba or scikit-learn.
_HOMES = {
    "Card": "card",
    "load": "card",
    "load_all": "card",
    "score": "scoring",
    "expr": "engine",
    "warm_up": "engine",
    "run": "batch",
    "fit": "fitting",
    "best_cuts": "fitting",
    "check": "evidence.checking",
    "evaluate": "evidence.evaluation",
    "compare": "evidence.comparison",
    "drift": "evidence.stability",
    "screen": "evidence.screening",
    "Screening": "evidence.screening",
    "Evaluation": "evidence.evaluation",
    "Scales": "evidence.evaluation",
    "Summary": "batch",
    "Drift": "evidence.stability",
    "Comparison": "evidence.comparison",
    "Check": "evidence.checking",
    "CardClassifier": "estimators",
    "CardRegressor": "estimators",
    "export": "exchange",
    "to_sql": "exchange",
    "to_pmml": "exchange",
    "from_pmml": "exchange",
    "from_optbinning": "exchange",
    "from_scorecardpy": "exchange",
    "to_text": "report.forms",
    "to_html": "report.forms",
    "to_json": "report.data",
}

__all__ = ["CardError", "DataError", "FastscoreError", "GateError", "UsageError"]
__all__ += list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fastscore' has no attribute {name!r}")
    return getattr(import_module(f"fastscore.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
