"""Coding a long column of few, short words, which can otherwise outlast growing the tree."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from infotree.data.values import distinct
from infotree.engine.compiling import Kernel, Pointer, jitable, kernel, pointers

WORTH_COMPILING = 20_000  # rows
SLOT_BITS, MOST_WORDS, MOST_PROBES = 12, 1024, 8
PIECE, PIECES = 8, 16  # A word is compared eight bytes at a time, and may have so many pieces.
MIX, SPREAD = 0x2545F4914F6CDD1D, 0x1E3779B97F4A7C15  # Odd numbers with irregular bits.
GAVE_UP = -1


class _Chunk(NamedTuple):
    """Part of an Arrow column of text, and the words found so far."""

    text: Pointer
    offsets: Pointer
    valid: Pointer  # A bit for each row.
    codes: Pointer
    slots: Pointer  # A hash table of codes, −1 where empty.
    words: Pointer  # By code: its length, its last piece, and all its pieces.
    first_rows: Pointer


def quickly_distinct(values: Any) -> tuple[NDArray[Any], list[Any]]:
    """Return what `distinct` does, by a quicker way where there is one."""
    long_text = isinstance(values, pd.arrays.ArrowStringArray) and len(values) >= WORTH_COMPILING
    if not long_text or Kernel.compiled is False:  # Interpreted, the hash would not wrap around.
        return distinct(values)
    column = values.__arrow_array__().cast("large_string")
    codes, slots = np.empty(len(column), np.int32), np.full(1 << SLOT_BITS, -1, np.int16)
    words, first_rows = np.empty(MOST_WORDS * (PIECES + 2), np.int64), np.empty(MOST_WORDS, int)
    start = n_words = 0
    for chunk in filter(len, column.chunks):
        bits, ends, text = (np.frombuffer(each or b"", np.uint8) for each in chunk.buffers())
        offsets = ends[: 8 * (chunk.offset + len(chunk) + 1)].view(np.int64)[chunk.offset :]
        for each in (text, offsets, bits):
            each.flags.writeable = False  # Otherwise each combination would be compiled.
        arrays = _Chunk(text, offsets, bits, codes, slots, words, first_rows)
        first_bit = chunk.offset if chunk.null_count else -1
        n_words = _code.runner(np.inf)(arrays, len(text), first_bit, start, len(chunk), n_words)
        if n_words == GAVE_UP:
            return distinct(values)
        start += len(chunk)
    return codes, [column[row].as_py() for row in first_rows[:n_words].tolist()]


@jitable
def _piece(text: Pointer, at: int) -> int:
    """Return eight bytes as one number. The compiler makes this a single read."""
    low = text[at] | text[at + 1] << 8 | text[at + 2] << 16 | text[at + 3] << 24
    return low | text[at + 4] << 32 | text[at + 5] << 40 | text[at + 6] << 48 | text[at + 7] << 56


@kernel(compile_seconds=0.5)
def _code(arrays: _Chunk, n_bytes: int, first_bit: int, start: int, n_rows: int, count: int) -> int:
    """Code a chunk's rows; return the number of words so far, or GAVE_UP."""
    work = pointers(arrays)
    text, offsets, slots, words, codes = work.text, work.offsets, work.slots, work.words, work.codes
    if n_bytes < PIECE:
        return GAVE_UP
    for row in range(n_rows):
        if first_bit >= 0 and not work.valid[(first_bit + row) >> 3] >> ((first_bit + row) & 7) & 1:
            codes[start + row] = -1
            continue
        at, length = offsets[row], offsets[row + 1] - offsets[row]
        safe = min(at, n_bytes - PIECE)  # No read may pass the end of the text.
        half = 4 * min(length, PIECE)
        head = _piece(text, safe) >> (8 * (at - safe) & 63) & ~(-1 << half << half)
        tail = _piece(text, max(at + length - PIECE, 0)) * (length > PIECE)
        slot = ((head + length) * MIX + tail) * SPREAD >> (64 - SLOT_BITS)
        for probe in range(MOST_PROBES + 1):
            slot = (slot + 1) & ((1 << SLOT_BITS) - 1)
            code = slots[slot] + 0
            if code < 0:
                if count == MOST_WORDS or length > PIECE * PIECES:
                    return GAVE_UP
                code, first = count, count * (PIECES + 2)
                slots[slot], work.first_rows[code], count = code, start + row, count + 1
                words[first], words[first + 1], words[first + 2] = length, tail, head
                for i in range(1, (length - 1) >> 3):
                    words[first + 2 + i] = _piece(text, at + PIECE * i)
                break
            first = code * (PIECES + 2)
            differs = (
                (words[first] ^ length) | (words[first + 1] ^ tail) | (words[first + 2] ^ head)
            )
            i = 1
            while PIECE * (i + 1) < length and not differs:
                differs, i = words[first + 2 + i] ^ _piece(text, at + PIECE * i), i + 1
            if not differs:
                break
            if probe == MOST_PROBES:
                return GAVE_UP
        codes[start + row] = code
    return count
