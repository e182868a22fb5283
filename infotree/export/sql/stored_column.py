"""Reading a stored column in SQL as `data/conversion.py` reads it in Python."""

from collections.abc import Collection
from typing import Any
from unicodedata import normalize

from infotree.data.categories import identity_of
from infotree.data.schema import Column, Kind
from infotree.data.text import MISSING_MARKERS, OTHER_SPACES, marks_missing
from infotree.data.values import EXACT_IN_DOUBLE
from infotree.export.comparisons import BOOLEAN, TEXT, twins, zone_of
from infotree.export.sql.dialect import Dialect
from infotree.export.sql.layout import case

WHENS_PER_LINE = 8
BLANKS = str(MISSING_MARKERS)  # Python and SQL write this tuple alike.
# Most databases hold that NaN is the largest number.
MISSING_NUMBERS = str((*MISSING_MARKERS, "nan", "-nan"))


class StoredColumn:
    """The expression for a column's value, in a form that compares exactly; NULL if missing."""

    def __init__(self, sql: Dialect, column: Column, kind: str, named: Collection[Any]) -> None:
        """`named` are the categories or thresholds that the query compares the value with."""
        self.sql, self.column, self.kind, self.named = sql, column, kind, named
        # Truth values take more words to read, so only a column that looks like a flag has them.
        if column.has_categories:
            self.is_flag = any(digit in column.values_by_identity for digit in (0, 1))
        else:
            self.is_flag = kind == Kind.NUMBER and {round(each, 6) for each in named} <= {0, 0.5}
        self.x = f"t.{sql.name(column.name)}"
        self.text = ((self.is_flag and sql.as_flag_text) or sql.as_text).format(x=self.x)
        self.exact = sql.exactly.format(self.text)
        self.bare = f"LOWER(TRIM({self.text}))"

    def expression(self) -> str:
        if self.kind == TEXT:
            return self._category([each for each in self.column.values if each in self.named])
        if self.kind == BOOLEAN:
            spelled = self._spelled_number()
            return f"CASE WHEN {self.bare} NOT IN {MISSING_NUMBERS} THEN {spelled} END"
        if self.kind in (Kind.NUMBER, Kind.INTEGER):
            return self._number()
        sql, template = self.sql, self.sql.as_duration
        if self.kind == Kind.DATETIME:
            template = sql.as_zoned if zone_of(self.column) else sql.as_moment
        value = self._fill(template)
        return f"CASE WHEN {self.bare} NOT IN {BLANKS} THEN {value} END" if sql.failure else value

    def _fill(self, template: str) -> str:
        sql = self.sql
        complaint = sql.text(f"not a valid {self.kind} for {self.column.name}: ")
        failure = sql.failure.format(x=self.x, text=self.text, complaint=complaint)
        zone = sql.text(zone_of(self.column) or "")
        return template.format(
            x=self.x, text=self.text, zone=zone, failure=failure, double=sql.double
        )

    def _number(self) -> str:
        sql = self.sql
        value = self._fill((self.is_flag and sql.as_flag) or sql.as_number)
        if self.kind == Kind.INTEGER:
            value = self._fill(sql.as_integer)
        elif self.column.has_categories:
            whens = [
                f"{sql.number(twin)} THEN {sql.value(category, self.kind)}"
                for twin, category in twins(self.column).items()
            ]
            value = case(value, whens, value, WHENS_PER_LINE)
        known = f"{self.bare} NOT IN {MISSING_NUMBERS}"
        truth = (
            f"WHEN {self.bare} = 'true' THEN 1 WHEN {self.bare} = 'false' THEN 0 " * self.is_flag
        )
        if not sql.failure:
            return f"CASE {truth}WHEN {known} THEN {value} END"
        # Among categories, a word is only a new one.
        other = "0.5" if self.kind == Kind.INTEGER else "-1e300"
        other = other if self.column.has_categories else self._fill("{failure}")
        valid = self._fill(sql.spells_number)
        return f"CASE WHEN {valid} THEN {value} {truth}WHEN {known} THEN {other} END"

    def _spelled_number(self) -> str:
        """Return the number that the value is or spells, with 1 and 0 for true and false."""
        sql = self.sql
        cast = f"CAST({self.text} AS {sql.double})"
        if sql.failure:
            cast = f"CASE WHEN {self._fill(sql.spells_number)} THEN {cast} ELSE -1e300 END"
        whens = [
            f"'{word.lower()}' THEN {int(truth)}"
            for truth in (True, False)
            for word in self.column.spellings(truth)
        ]
        return case(self.bare, whens, cast, WHENS_PER_LINE)

    def _category(self, named: list[Any]) -> str:
        """Return the category as training spelled it, or else some text that is none."""
        sql, column, text = self.sql, self.column, self.exact
        if column.matching == "exact" and any(each.endswith(" ") for each in column.texts):
            text = sql.exactly.format((sql.as_padded_text or sql.as_text).format(x=self.x))
        # A category that looks like a missing value must be found first.
        named += [each for each in column.texts if marks_missing(each)]
        results = {
            column.key(spelling): sql.text(str(each))
            for each in named
            for spelling in column.spellings(each)
        }
        blanks = () if column.literal and column.texts else MISSING_MARKERS
        if column.matching == "exact":
            subject, whens = sql.matches(text, list(results), "")
            cases = [f"{when} THEN {when}" for when in whens if blanks]
            blank = f"CASE WHEN {self._trimmed(text)} NOT IN {BLANKS} THEN {text} END"
            value = case(subject, cases, blank if blanks else text, WHENS_PER_LINE)
        else:
            # Not every database can compose accents, so each name is listed both ways.
            results |= {normalize("NFD", key): then for key, then in results.items()}
            results |= {blank: "NULL" for blank in blanks if blank not in results}
            subject, whens = self._matches(list(results))
            cases = [f"{w} THEN {then}" for w, then in zip(whens, results.values(), strict=True)]
            value = case(subject, cases, text, WHENS_PER_LINE)
        return self._or_spelled(value, named)

    def _trimmed(self, text: str) -> str:
        for space in OTHER_SPACES:
            text = f"REPLACE({text}, {self.sql.character(space)}, ' ')"
        return self.sql.trim.format(text)

    def _matches(self, keys: list[str]) -> tuple[str, list[str]]:
        sql, text, letters = self.sql, self._trimmed(self.exact), ""
        if self.column.matching == "lower":
            # Python lowers a dotted I and a final sigma by rules that databases do not share.
            if any("i̇" in key for key in keys):
                text = f"REPLACE({text}, 'İ', 'i̇')"
            if any("σ" in key for key in keys):
                text = f"REPLACE(REPLACE({text}, 'Σ', 'σ'), 'ς', 'σ')"
            found = {each for key in keys if not key.isascii() for each in key}
            letters = "".join(sorted(filter(_has_capital, found)))
            text = sql.lower(text, letters)
        return sql.matches(text, keys, letters)

    def _or_spelled(self, value: str, named: list[Any]) -> str:
        """Return `value`, unless "TRUE" or "12" has been stored as what it spells."""
        sql, identities = self.sql, {identity_of(each): each for each in reversed(named)}
        whens = [
            f"{sql.number(float(number))} THEN {sql.text(str(each))}"
            for number, each in reversed(identities.items())
            if isinstance(number, int | float) and abs(number) < EXACT_IN_DOUBLE
        ]
        if not whens:
            return value
        otherwise = f"CASE WHEN {self.bare} NOT IN {MISSING_NUMBERS} THEN {self.exact} END"
        respelled = case(self._spelled_number(), whens, otherwise, WHENS_PER_LINE)
        return case("", [f"{self._fill(sql.is_number)} THEN {respelled}"], value)


def _has_capital(letter: str) -> bool:
    capital = letter.upper()
    return not letter.isascii() and capital != letter and capital.lower() == letter
