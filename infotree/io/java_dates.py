"""Dates in the formats of Java's SimpleDateFormat, which ARFF files declare.

strptime cannot stand in: it lacks the hours k and K, and takes S as a fraction and not a count.
"""

import re
from collections.abc import Callable
from datetime import datetime, timedelta, timezone
from functools import partial

PIECE = re.compile(r"''|'((?:[^']|'')*)'|([A-Za-z])\2*|.", re.DOTALL)
NUMERIC = "yYMLdDHkKhmsSuwWF"
WORDS = {"G": "AD", "E": "[a-z]+", "a": "[ap]m", "M": "[a-z]+", "L": "[a-z]+"}
WORDS |= dict.fromkeys("zZX", r"(?:GMT|UTC)?[-+]\d\d?(?::?\d\d)?|[a-z]+")
MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
ZONE_HOURS = {
    "Z": 0, "UTC": 0, "GMT": 0, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9,
    "EDT": -4, "EST": -5, "CDT": -5, "CST": -6, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8,
}  # fmt: skip
FIRST_SHORT_YEAR = 1969  # As in POSIX. Java's depends on today's date.


def date_parser(layout: str, default_year: int) -> Callable[[str], datetime]:
    """Return a function that reads dates in a format, or raises ValueError.

    >>> date_parser("d MMM yy, kk'h'", 1970)("3 Feb 24, 24h")
    datetime.datetime(2024, 2, 3, 0, 0)
    """
    pieces, pattern = list(PIECE.finditer(layout)), ""
    letters = [piece[2] for piece in pieces if piece[2]]
    if len(set(letters)) < len(letters):
        raise ValueError("repeats a field of its date format. MM is the month, mm the minute.")
    known = {*NUMERIC, *WORDS} - (set() if "d" in letters else set("wWF"))  # Weeks go by locale.
    for piece, following in zip(pieces, [*pieces[1:], None], strict=True):
        if not (letter := piece[2]):
            pattern += re.escape((piece[1] or piece[0]).replace("''", "'"))
        elif letter not in known:
            raise ValueError(
                f"has {piece[0]!r} in a date format. Use one like yyyy-MM-dd HH:mm:ss."
            )
        elif letter not in NUMERIC or (letter in "ML" and len(piece[0]) > 2):
            pattern += f"(?P<{letter}>{WORDS[letter]})"
        else:  # The count of letters matters only where another number follows at once.
            abuts = following and following[2] and following[2] in NUMERIC
            pattern += rf" *(?P<{letter}>\d{{{'1,' + str(len(piece[0])) if abuts else '1,9'}}})"
    return partial(_parsed, re.compile(pattern, re.IGNORECASE | re.ASCII), default_year)


def _parsed(pattern: re.Pattern[str], default_year: int, text: str) -> datetime:
    if not (found := pattern.fullmatch(text)):
        raise ValueError(text)
    fields = found.groupdict()

    def field(letters: str, default: object = 0) -> str:
        return str(next((fields[letter] for letter in letters if letter in fields), default))

    year, month = int(field("yY", default_year)), field("ML", 1)
    if len(field("yY")) == 2:
        year = FIRST_SHORT_YEAR + (year - FIRST_SHORT_YEAR) % 100
    if int(field("k")) > 24 or int(field("hK")) > 12:
        raise ValueError(text)
    hour = int(field("H", int(field("k")) % 24)) + int(field("hK")) % 12
    moment = datetime(
        year,
        int(month) if month.isdigit() else MONTHS.index(month[:3].lower()) + 1,
        int(field("d", 1)),
        hour + 12 * (field("a").lower() == "pm" and hour < 12),
        int(field("m")),
        int(field("s")),
        1000 * int(field("S")),
        _zone(field("zZX", "").upper()),
    )
    return moment + timedelta(0 if "d" in fields else int(field("D", 1)) - 1)


def _zone(name: str) -> timezone | None:
    if offset := re.search(r"([-+])(\d\d??):?(\d\d)?$", name):
        sign, hours, minutes = offset.groups("0")
        return timezone(timedelta(hours=int(sign + hours), minutes=int(sign + minutes)))
    if name and name not in ZONE_HOURS:
        raise ValueError(name)
    return timezone(timedelta(hours=ZONE_HOURS[name])) if name else None
