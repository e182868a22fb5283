"""From a file's bytes to its text: unpacking and decoding."""

import gzip
import io
import lzma
import re
import zipfile
import zlib
from bz2 import BZ2File
from pathlib import Path
from typing import Any

from infotree.checking import OptionError
from infotree.io.options import ReadOptions, advice

FORMATS = "Save the table as CSV, xlsx, Parquet or ARFF"
ZIP_START = b"PK\x03\x04"
BZIP2_START = re.compile(rb"BZh[1-9]1AY&SY")
WORKBOOK_PARTS = {"[Content_Types].xml", "content.xml"}
MAX_UNPACKED_BYTES = 10**9
CHUNK_BYTES = 1 << 24
FOREIGN_WORD = re.compile(r"[^\x00-\x7f]\w{0,15}")


def unpacked(path: Path) -> tuple[bytes, Path]:
    """Return a file's content and name or, if it is compressed, those of the file inside it."""
    if path.is_dir():
        raise ValueError(
            "This is a folder, and only `infotree train` takes one. Name one file in it or, in "
            "Python, read a folder of Parquet files with pandas.read_parquet or Dask."
        )
    data = path.read_bytes()
    packed = io.BytesIO(data)
    try:
        if data.startswith(b"\x1f\x8b"):
            return _within_limit(gzip.open(packed)), path.with_suffix("")
        if BZIP2_START.match(data):
            return _within_limit(BZ2File(packed)), path.with_suffix("")
        if data.startswith(b"\xfd7zXZ\0"):
            return _within_limit(lzma.open(packed)), path.with_suffix("")
        if data.startswith(ZIP_START):
            archive = zipfile.ZipFile(packed)
            if WORKBOOK_PARTS.isdisjoint(archive.namelist()):
                name = _only_file(archive.namelist())
                return _within_limit(archive.open(name)), path.with_name(Path(name).name)
    # zipfile raises RuntimeError for a password, or a method that it lacks.
    except (
        OSError,
        EOFError,
        RuntimeError,
        zlib.error,
        lzma.LZMAError,
        zipfile.BadZipFile,
    ) as error:
        raise ValueError(
            f"This is not a readable workbook or compressed file ({error}). Get or save it again."
        ) from None
    return data, path


def _only_file(names: list[str]) -> str:
    # macOS adds hidden files of its own.
    names = [name for name in names if name[-1:] != "/" and Path(name).name[:1] != "."]
    if len(names) != 1:
        raise ValueError(
            f"This archive holds {len(names):,} files, not one: {names[:5]}. Unpack it, "
            "and name the table."
        )
    return names[0]


def _within_limit(file: Any) -> bytes:
    content = io.BytesIO()
    with file:
        while content.write(file.read(CHUNK_BYTES)):
            if content.tell() > MAX_UNPACKED_BYTES:
                raise ValueError(
                    f"This unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes. "
                    "Unpack it first."
                )
    return content.getvalue()


def decoded(data: bytes, options: ReadOptions) -> str:
    """Return the text in `data`, with every line ended by a line feed."""
    import chardet

    era = chardet.EncodingEra.MODERN_WEB
    encoding = (
        options.encoding
        or chardet.detect(data, encoding_era=era, max_bytes=len(data) + 1)["encoding"]
    )
    if encoding is None:
        raise OptionError(advice(f"This is not text. {FORMATS}. If it is, set ", encoding=...))
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except (UnicodeError, LookupError) as error:
        fault = f"Cannot read it as {encoding} ({error}). Save it as UTF-8, or set "
        raise OptionError(advice(fault, encoding=...)) from None
    guessed = not (options.encoding or text.isascii() or encoding.lower().startswith("utf"))
    if guessed and (found := FOREIGN_WORD.search(text)):
        word = re.split(r"\W", text[max(found.start() - 15, 0) : found.start()])[-1] + found[0]
        options.note(f"Read as {encoding}, which gives {word!r}. If not right, set ", encoding=...)
    if "\r" in text:  # Windows doubles it where a program has already written one.
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    text = text.replace("\0", "")  # Fixed-width exports pad with NUL.
    return text if text.endswith("\n") else text + "\n"
