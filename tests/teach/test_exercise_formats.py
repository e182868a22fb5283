"""Exercises as students meet them: in a browser, in print and in Moodle."""

import html
import json
import math
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pandas as pd
import pytest

import infotree
from infotree import exercise, exercise_sheet

AWKWARD = ["</script><b>x</b>", 'a, (b): "c"', "__proto__"]


def awkward():
    X = pd.DataFrame({AWKWARD[0]: AWKWARD * 4, "n": range(12)})
    return {"X": X, "y": [AWKWARD[1], "&amp;", "&amp;"] * 3 + ["&amp;"] * 3}


@pytest.fixture(scope="module")
def page(browser):
    return browser.new_page(viewport={"width": 360, "height": 740}, offline=True)


def verdict(page):
    page.click("button")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    return page.text_content("output")


@pytest.mark.parametrize("topic", ["gain", "threshold"])
def test_the_page_marks_numbers_as_python_does(page, tmp_path, topic):
    task = exercise(topic, seed=2)
    page.goto(task.save(tmp_path / "task.html").as_uri())
    right, seen = task.answer, set()
    typed = [f"{right:.2f}", f"{right:.3f} bits".replace(".", ","), f"{100 * right:.1f}%", "3/14"]
    typed += [f"{x:.3f}" for x in (right * math.log(2), -right, right + 0.012, *task.X.index)]
    for text in typed[:10]:
        page.fill("input", text)
        assert verdict(page) == task.check(text).message
        seen.add(bool(task.check(text)))
    assert seen == {True, False}
    page.fill("input", "lots")
    assert "Write a number" in verdict(page)
    assert not page.is_visible(".decision")
    page.click("summary")
    assert "Answer:" in page.inner_text(".decision")


def test_the_page_marks_a_choice(page, tmp_path):
    task = exercise("best-split", seed=2)
    page.goto(task.save(tmp_path / "task.html").as_uri())
    for name in task.X:
        page.select_option("select", name)
        assert verdict(page) == task.check(name).message


def enter(page, tree, place=0):
    """Fill a tree in, in reading order, and return the next list's place."""
    choice = page.locator("select").nth(place)
    if isinstance(tree, str):
        choice.select_option(tree)
        return place + 1
    ((column, branches),) = tree.items()
    choice.select_option(f"{column}?")
    if (first := next(iter(branches))).startswith("≤"):
        page.locator("input").last.fill(first[2:])
    place += 1
    for below in branches.values():
        place = enter(page, below, place)
    return place


@pytest.mark.parametrize(("topic", "table"), [("tree", dict), ("pruning", dict), ("tree", awkward)])
def test_a_tree_is_built_and_marked_on_the_page(page, tmp_path, topic, table):
    task = exercise(topic, seed=1, **table())
    assert task.check(task.solution()._blocks[-1].text)
    page.goto(task.save(tmp_path / "task.html").as_uri())
    assert "choose a test or a class" in verdict(page)
    enter(page, leaf := task.y.iloc[0])
    assert verdict(page) == task.check(json.dumps(leaf)).message
    enter(page, task.answer)
    assert verdict(page).startswith("Correct") and not page.locator("b").count()


def test_each_question_of_a_practice_sheet_marks_itself(page, tmp_path):
    sheet = exercise_sheet(["gini", "error"], seed=1, practice=True)
    page.goto(sheet.save(tmp_path / "sheet.html").as_uri())
    for box in page.locator("input").all():
        box.fill(f"{sheet.versions[0][1].answer:.3f}")
        box.press("Enter")
    assert [text[:3] for text in page.locator("output").all_inner_texts()] == ["Not", "Cor"]


def versions_by_page(pdf):
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not installed")
    pages = subprocess.check_output(["pdftotext", pdf, "-"], text=True).split("\f")[:-1]
    found = [set(re.findall(r"[Vv]ersion (\d)", text)) for text in pages]
    assert len(found) > 2 and all(len(each) == 1 for each in found)
    return sorted(set.union(*found))


@pytest.mark.parametrize("part", [lambda sheet: sheet, lambda sheet: sheet.answer_key()])
def test_each_printed_page_names_its_own_version(page, tmp_path, part):
    document = part(exercise_sheet(["best-split", "missing", "pruning"], seed=0, versions=2))
    page.goto(document.save(tmp_path / "it.html").as_uri())
    margins = dict.fromkeys(["top", "bottom"], "1.5cm")
    page.pdf(path=tmp_path / "page.pdf", display_header_footer=True, margin=margins)
    assert versions_by_page(tmp_path / "page.pdf") == ["1", "2"] and "version" not in page.title()
    if shutil.which("pdflatex"):
        command = ["pdflatex", "-interaction=batchmode", document.save(tmp_path / "it.tex")]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
        assert versions_by_page(tmp_path / "it.pdf") == ["1", "2"]


def moodle_marks(question, given):
    """As Moodle does: the first answer within whose tolerance the response falls."""
    for answer in question.iterfind("answer"):
        value = answer.findtext("text")
        if value == "*" or abs(float(value) - given) <= float(answer.findtext("tolerance")):
            return answer.get("fraction") == "100", plain(answer.findtext("feedback/text"))


def plain(markup):
    return html.unescape(re.sub("<[^>]*>", "", markup))


def test_the_bank_follows_moodles_format_and_marks_as_check_does(tmp_path):
    sheet = exercise_sheet(seed=5, versions=2, title="ID3/C4.5 & co")
    path = sheet.save(tmp_path / "quiz.xml")
    assert path.read_bytes().startswith(b'<?xml version="1.0" encoding="UTF-8"?>\n<quiz>')
    quiz = list(ElementTree.parse(path).getroot())
    assert quiz[0].findtext("category/text") == "$course$/ID3//C4.5 & co/Question 1: entropy"
    assert [each.get("type") for each in quiz[::3]] == ["category"] * len(sheet.versions[0])
    for question, task in zip(quiz[2::3], sheet.versions[1], strict=True):
        assert question.findtext("name/text").endswith("version 2")
        assert task.question in plain(question.findtext("questiontext[@format='html']/text"))
        assert "Answer:" in question.findtext("generalfeedback[@format='html']/text")
        if question.get("type") == "numerical":
            right = task.answer
            for given in (round(right, 2), round(right, 3), right * 0.693, right + 0.01, -right, 9):
                feedback = task.check(given)
                assert moodle_marks(question, given) == (feedback.correct, feedback.message)
        elif question.get("type") == "multichoice":
            right = question.iterfind("answer[@fraction='100']/text")
            assert [plain(each.text) for each in right] == [task.answer]
            assert question.findtext("single") == "true"
        else:
            parts = question.findall("subquestion")
            assert question.get("type") == "matching" and all(
                p.findtext("answer/text") for p in parts
            )
            assert sum(bool(part.findtext("text")) for part in parts) >= 2


def test_moodle_matches_the_tennis_tree_by_its_rows():
    X, y = infotree.datasets.load("play-tennis")
    quiz = ElementTree.fromstring(exercise_sheet("tree", X=X, y=y).to_moodle())
    found = [(p.findtext("text"), p.findtext("answer/text")) for p in quiz.iter("subquestion")]
    assert {"".join(re.findall(r"root|\d+", prompt)): test for prompt, test in found} == {
        "root": "Outlook",
        "1": "Humidity",
        "3": "Outlook",
        "4": "Wind",
        "6": "Wind",
        "9": "Humidity",
        "": "Temperature",
    }


def test_names_stay_text_in_the_bank():
    quiz = ElementTree.fromstring(exercise_sheet("best-split", **awkward()).to_moodle())
    text = quiz[1].findtext("questiontext/text")
    assert "<b>" not in text and all(each in plain(text) for each in AWKWARD)
