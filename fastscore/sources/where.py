"""`--where`. Its conditions on Hive keys alone choose files before any is opened, and the others filter rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import polars as pl

from fastscore.card import Card
from fastscore.card.expressions import parse, uses_of
from fastscore.card.syntax import Name, Term, walk
from fastscore.engine.polars.program import inline
from fastscore.engine.polars.translate import column
from fastscore.errors import CardError, DataError, UsageError
from fastscore.plan.filters import Filter, conjuncts, plan_filter
from fastscore.sources.files import SourceFile, Wanted, originals

_PASSES = "__fastscore_passes__"


@dataclass(frozen=True)
class Where:
    text: str
    card: Card  # of the one condition, by which text files are typed

    def files(self, files: Sequence[SourceFile]) -> list[SourceFile]:
        passed: set[str] = set()
        for key_names in {file.key_names for file in files}:
            alike = [file for file in files if file.key_names == key_names]
            keys = pl.DataFrame([dict(file.keys) for file in alike], dict.fromkeys(key_names, pl.String))
            passed.update(
                file.path for file, passes in zip(alike, self._keys_pass(keys, len(alike)), strict=True) if passes
            )
        if not passed:
            raise DataError(f"No partition passes --where {self.text}.")
        return [file for file in files if file.path in passed]

    def filters_rows(self, file: SourceFile) -> bool:
        return not set(self.card.columns) <= set(file.key_names)

    def wanted(self, wanted: Wanted) -> Wanted:
        return replace(wanted, cards=(*wanted.cards, self.card))

    def rows(self, rows: pl.LazyFrame, file: SourceFile) -> pl.LazyFrame:
        """Those of a file that is known to pass by its keys."""
        schema = rows.collect_schema()
        terms = [term for term in conjuncts(parse(self.text)) if not _names(term) <= set(file.key_names)]
        planned = self._planned(terms, schema)
        numbers = [
            name
            for name, texts in uses_of(parse(self.text)).items()
            if not texts and any(name in _names(term) for term in terms)
        ]
        # Text that is no number must not just drop its row. For stored numbers, a check would only stop the pruning.
        if parsed := [name for name in numbers if name in originals(schema) or not schema[name].is_numeric()]:
            shown = [column(originals(schema).get(name, name)).cast(pl.String) for name in parsed]
            faulty = pl.when(inline(planned.invalid)).then(pl.concat_str(shown, separator=", ", ignore_nulls=True))
            refuse = partial(self._refuse_faulty, f"{file.path}, column {', '.join(parsed)},")
            judged = pl.struct(faulty=faulty, passes=inline(planned.passes))
            return rows.filter(judged.map_batches(refuse, pl.Boolean, is_elementwise=True))
        return rows.filter(inline(planned.passes))

    def _keys_pass(self, keys: pl.DataFrame, count: int) -> Sequence[bool | None]:
        terms = [term for term in conjuncts(parse(self.text)) if _names(term) <= set(keys.columns)]
        if not terms:
            return [True] * count
        planned = self._planned(terms, dict.fromkeys(self.card.columns, pl.String()))
        for partition in keys.filter(inline(planned.invalid)).head(1).to_dicts():
            spelt = "/".join(f"{name}={value}" for name, value in partition.items())
            raise UsageError(f"--where uses a key as a number, but one partition is {spelt}. Quote the constant.")
        return keys.with_columns(inline(planned.passes).alias(_PASSES))[_PASSES].to_list()

    def _planned(self, terms: Sequence[Term], schema: Mapping[str, pl.DataType]) -> Filter:
        try:
            return plan_filter(self.card, terms, schema)
        except DataError as error:
            raise UsageError(f"--where {self.text}: {error}") from None

    def _refuse_faulty(self, place: str, judged: pl.Series) -> pl.Series:
        for value in judged.struct["faulty"].drop_nulls().head(1):
            raise DataError(f"{place} holds {value!r}, and --where needs a number. Mend it, or quote the constant.")
        return judged.struct["passes"]


@lru_cache(maxsize=8)
def where_of(text: str) -> Where:
    try:
        parse(text)
        card = Card.from_dict({"version": 1, "name": "--where", "items": {"where": {"when": text}}})
    except CardError as error:
        raise UsageError(f"--where: {str(error).rpartition('items.where.when: ')[2]}") from None
    if not card.columns:
        raise UsageError(f"--where {text} names no column.")
    return Where(text, card)


def _names(term: Term) -> set[str]:
    return {part.column for part, _ in walk(term) if isinstance(part, Name)}
