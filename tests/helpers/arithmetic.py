"""Redoing, with a calculator, every sum that a worked solution prints."""

import math
import re

from infotree.teach.blocks import Formulas, Math, Paragraph, Table

AS_PYTHON = {
    "²": "**2",
    "−": "-",
    "·": "*",
    "log₂": "log2",
    "√[": "sqrt(",
    "]": ")",
    "^": "**",
    "≤": "<=",
}
NUMBERS_ONLY = re.compile(r"(?:[\d.\s()*/+<>=-]|log2|sqrt)+")
COMPARISON = re.compile(r"[\d.]+ [≤>] [\d.]+ \+ 0\.1")


def calculate(text):
    for sign, spelling in AS_PYTHON.items():
        text = text.replace(sign, spelling)
    if not NUMBERS_ONLY.fullmatch(text):
        return None
    return eval(text, {"log2": math.log2, "sqrt": math.sqrt})


def check_arithmetic(document, tolerance):
    """Assert that each equation and comparison holds, and return how many equations there are."""
    count = 0
    for block in document._blocks:
        sums = []
        if isinstance(block, Formulas):
            sums = [math for _, math in block.lines]
        elif isinstance(block, Table):
            sums = [cell for row in block.rows for cell in row if isinstance(cell, Math)]
        elif isinstance(block, Paragraph):
            assert all(map(calculate, COMPARISON.findall(block.text))), block.text
        for each in sums:
            left, _, right = each.rpartition(" = ")
            if (worked := calculate(left)) is not None:
                assert abs(worked - calculate(right)) <= tolerance, each
                count += 1
    return count
