"""Exercises, sheets and their marking."""

import math
import re

import numpy as np
import pandas as pd
import pytest
from arithmetic import check_arithmetic
from by_hand import bits, gain
from sklearn.datasets import load_iris

import infotree
from infotree import ID3Classifier, TreeBuilder, exercise, exercise_sheet
from infotree.teach.exercises.exercise import TOPICS
from infotree.teach.exercises.tree_answers import nested


def asked(task):
    return next(task.X[name] for name in task.X if re.search(rf" {name}\b", task.question))


def keys_wording(task):
    return task.solution()._blocks[-1].text


def impurity(topic, labels):
    shares = labels.value_counts(normalize=True)
    return 1 - (shares @ shares if topic == "gini" else shares.max())


def chances(tree, X, y, row):
    """Classify by nested dicts, sharing out a missing value."""
    if not isinstance(tree, dict):
        return y.value_counts(normalize=True)
    ((name, branches),) = tree.items()
    total = 0
    for value, below in branches.items():
        here, takes = (
            x == value if x.dtype == "category" else (x <= float(value[2:])) == (value[0] == "≤")
            for x in (X[name], row[name])
        )
        if share := here.mean() if row[name].isna().item() else takes.item():
            total += share * chances(below, X[here], y[here], row)
    return total


def pruned(tree, training, validation):
    """Return nested dicts after reduced-error pruning, and their errors."""
    label = training.iloc[:, -1].mode()[0]
    leaf = label, (validation.iloc[:, -1] != label).sum()
    if not isinstance(tree, dict):
        return leaf
    ((name, branches),) = tree.items()
    below = {
        value: pruned(each, *(rows[rows[name] == value] for rows in (training, validation)))
        for value, each in branches.items()
    }
    errors = sum(count for _, count in below.values())
    return (
        ({name: {v: each for v, (each, _) in below.items()}}, errors) if errors < leaf[1] else leaf
    )


@pytest.mark.parametrize("difficulty", ["easy", "medium", "hard"])
@pytest.mark.parametrize("topic", TOPICS)
def test_answers_are_right_and_free_of_ties(topic, difficulty):
    for seed in range(4):
        task = exercise(topic, difficulty=difficulty, seed=seed)
        X, y = task.X, task.y
        assert 6 <= len(X) <= 17 and task.check(task.answer)
        assert check_arithmetic(task.solution(), 0.003) or topic == "classify"
        assert task.check(keys_wording(task)) and task.check("").slip == "blank"
        assert "Answer" not in task.to_text()
        if topic == "entropy":
            column, _, value = task.question.partition("where ")[2].split(",")[0].partition(" = ")
            assert task.answer == pytest.approx(bits(y[X[column] == value] if column else y))
        elif topic in ("gain", "missing", "gain-ratio"):
            divisor = bits(asked(task)) if topic == "gain-ratio" else 1
            assert task.answer == pytest.approx(gain(y, asked(task)) / divisor)
            assert asked(task).isna().any() == (topic == "missing")
        elif topic in ("gini", "error"):
            expected = before = impurity(topic, y)
            if difficulty != "easy":
                groups = y.groupby(asked(task), observed=True)
                after = sum(len(rows) * impurity(topic, rows) for _, rows in groups) / len(y)
                expected = after if difficulty == "medium" else before - after
            assert task.answer == pytest.approx(expected)
        elif topic == "classify":
            grown = nested(ID3Classifier().fit(X, y).root_)
            assert task.answer == chances(grown, X, y, task.row).idxmax()
            assert sum(map(bool, map(task.check, y.cat.categories))) == 1
        elif topic == "pruning":
            grown = nested(ID3Classifier().fit(X, y).root_)
            assert task.answer == pruned(grown, task.table, task.validation)[0]
            assert task.check(grown).slip == "pruned too little"
        elif topic == "tree":
            backwards = ID3Classifier().fit(X.iloc[:, ::-1], y)
            assert task.check(backwards) and backwards.score(X, y) == 1
        else:
            values = np.unique(X.iloc[:, 0]) if topic == "threshold" else np.zeros(0)
            cuts = {cut: X.iloc[:, 0] <= cut for cut in (values[1:] + values[:-1]) / 2}
            gains = pd.Series({key: gain(y, x) for key, x in (cuts or X).items()}).nlargest(2)
            assert gains.index[0] == task.answer and gains.iloc[0] - gains.iloc[1] > 0.02
            assert not task.check(gains.index[1])
            assert task.check((task.answer, gains.iloc[0])) and not task.check((task.answer, 2))


def test_a_seed_repeats_and_none_is_fresh():
    fresh = exercise()
    assert exercise(seed=fresh.seed).to_text() == fresh.to_text()
    assert exercise(fresh.topic, seed=fresh.seed).to_text() == fresh.to_text()
    assert len({exercise("gain", seed=seed).table.to_csv() for seed in range(10)}) == 10


@pytest.mark.parametrize("seed", range(5))
def test_rounding_is_accepted_and_slips_are_named(seed):
    task = exercise("gain", seed=seed)
    right, x = task.answer, asked(task)
    for answer in (round(right, 2), round(right, 3) + 0.001, f"{right:.3f} bits".replace(".", ",")):
        assert task.check(answer)
    assert task.check(right * math.log(2)).slip == "nats"
    assert task.check(gain(task.y, x, weighted=False)).slip == "unweighted mean"
    assert task.check(bits(task.y) - right).slip == "conditional entropy"
    assert task.check(-right).slip == "sign"
    assert not task.check(right + 0.011) and task.check(7).slip is None
    task = exercise("missing", seed=seed)
    assert task.check(task.answer / asked(task).notna().mean()).slip == "not scaled"
    task = exercise("gain-ratio", seed=seed)
    assert task.check(1 / task.answer).slip == "upside down"


def test_a_tree_is_marked_at_its_first_mistake():
    task = exercise("tree", seed=0)
    (root,) = task.answer
    other = next(name for name in task.X if name != root)
    assert task.check(TreeBuilder(task.X, task.y).split(other)).slip == "wrong column"
    feedback = task.check(TreeBuilder(task.X, task.y).split(root))
    assert feedback.slip == "stopped early" and f"Where {root} = " in feedback.message
    assert task.check({root: {}}).slip == "missing branch"
    assert task.check(TreeBuilder(task.X, task.y).finish())


@pytest.mark.parametrize(
    "act",
    [
        lambda: exercise("cart"),
        lambda: exercise(difficulty="cruel"),
        lambda: exercise(seed=0.5),
        lambda: exercise("gain", seed=0).check("a lot"),
        lambda: exercise("gain", seed=0).check("1/0"),
        lambda: exercise("tree", seed=0).check("Sky(clear: yes"),
        lambda: exercise(column="Sky"),
        lambda: exercise("best-split", seed=0).check("Colour"),
        lambda: exercise("tree", seed=0).check(3),
        lambda: exercise_sheet([]),
        lambda: exercise_sheet(versions=10**6),
    ],
)
def test_nonsense_is_refused(act):
    with pytest.raises(ValueError):
        act()


def test_a_sheet_hides_what_its_key_shows():
    sheet = exercise_sheet(["gain", "entropy"], seed=4321, versions=3)
    pages, key = sheet.to_text(), sheet.answer_key(worked=False).to_text()
    assert "4321" in key and "seed" not in pages.lower().replace("seedlings", "")
    for task in (task for version in sheet.versions for task in version):
        assert f"{task.answer:.3f}" in key and f"{task.answer:.3f}" not in pages
        assert exercise(task.topic, seed=task.seed).answer == task.answer


def test_no_form_of_a_sheet_or_its_questions_gives_a_seed_or_an_answer():
    sheet = exercise_sheet(["gain"], versions=2)
    task = sheet.versions[1][0]
    for document in (sheet, task):
        for text in (document.to_text(), document.to_latex(), document.to_html()):
            assert "version 2" in text and "<script" not in text
            assert not any(
                s in text for s in (str(sheet.seed), str(task.seed), f"{task.answer:.3f}")
            )
    assert str(task.seed) not in sheet.to_moodle() + task.solution().to_text()


def test_200_versions_have_their_own_answers():
    sheet = exercise_sheet("entropy", difficulty="easy", seed=0, versions=200)
    assert len({round(task.answer, 3) for (task,) in sheet.versions}) == 200


def test_the_key_gives_whole_trees_in_words_that_check_takes():
    sheet = exercise_sheet(seed=3)
    key = sheet.answer_key(worked=False)
    table = next(block for block in key._blocks if hasattr(block, "rows"))
    for task, row in zip(sheet.versions[0], table.rows, strict=True):
        assert task.check(row[-1]) and task.check(f" {row[-1].upper()} ")
    assert key.to_text().count("all rows →") == 2


def test_a_class_is_marked_and_a_blank_is_wrong():
    sheet = exercise_sheet(["error", "best-split"], seed=1, versions=2)
    right = [[task.answer for task in version] for version in sheet.versions]
    rows = [["v1", *right[0]], [2.0, right[1][0], None], [2, np.nan, "??"], [None, *right[0]]]
    marks = sheet.mark(pd.DataFrame(rows, list("aabc"), ["version", "q1", 2]))
    assert marks.total.tolist() == [2, 1, 0, pd.NA]
    with pytest.raises(ValueError, match="Q1 to Q2"):
        sheet.mark(pd.DataFrame({"version": [1], "Q1": [0.5]}))
    with pytest.raises(ValueError, match="named version"):
        sheet.mark(pd.DataFrame({"Q1": [0.5], "Q2": ["Sky"]}))


def test_a_lecturers_table_gives_the_books_answers():
    X, y = infotree.datasets.load("play-tennis")
    assert exercise("gain", X=X, y=y, column="Wind").check(0.048)
    assert exercise("entropy", difficulty="easy", X=X, y=y).check("0.940")
    assert exercise("tree", X=X, y=y).check(
        "Outlook(Sunny: Humidity(High: No, Normal: Yes), Overcast: Yes, "
        "Rain: Wind(Weak: Yes, Strong: No))"
    )
    with pytest.raises(ValueError, match="no column is numeric"):
        exercise("threshold", X=X, y=y)
    with pytest.raises(ValueError, match="one class"):
        exercise("gain", X=X, y=["same"] * len(X))
    X, y = infotree.datasets.load("golf")
    task = exercise("tree", X=X, y=y)
    assert task.check(ID3Classifier().fit(X, y)) and task.check(infotree.C45Classifier().fit(X, y))
    assert task.check(keys_wording(task).replace("77.5", "85")).slip == "wrong threshold"


def test_a_sheet_on_one_table_does_not_show_the_tree_that_it_asks_for():
    X, y = infotree.datasets.load("play-tennis")
    pages = exercise_sheet(X=X.rename(columns={"Wind": "class"}), y=list(y), seed=0).to_text()
    assert "Grow the whole" in pages and "→" not in pages


def test_any_of_tied_answers_is_right():
    X = pd.DataFrame({"a": list("xxyy"), "b": list("uuvv"), "c": list("pqpq")})
    task = exercise("best-split", X=X, y=[0, 0, 1, 1])
    assert [bool(task.check(name)) for name in X] == [True, True, False]


@pytest.mark.parametrize("versions", [1, 2])
@pytest.mark.parametrize("name", ["golf-missing", "watermelon-3.0", "iris"])
def test_every_topic_is_set_on_a_lecturers_table(name, versions):
    X, y = load_iris(return_X_y=True) if name == "iris" else infotree.datasets.load(name)
    sheet = exercise_sheet(TOPICS, seed=0, difficulty="hard", versions=versions, X=X, y=y)
    for task in sheet.versions[-1]:
        assert task.check(task.answer) and task.check(keys_wording(task))
        check_arithmetic(task.solution(), 0.005)
        if task.topic in ("gain", "gain-ratio", "missing"):
            assert f"= {task.answer:.3f}" in task.solution().to_text()
    assert sheet.to_moodle().count("<generalfeedback") == versions * len(TOPICS)


def test_answers_are_read_as_students_write_them():
    X = pd.DataFrame({"Loan (thousands)": [4.0, 10, 20, 30, 40], "Job": list("ababa")})
    own = {"X": X, "y": ["yes", "yes", "no", "no", "no"], "seed": 0}
    cut, root = exercise("threshold", **own), exercise("best-split", **own)
    for text in "Loan <= 15", "Loan (thousands) < 15", "loan < 20", "> 10", "15,5", "15, 0.971":
        assert cut.check(text), text
    for text in "Loan < 10", "Loan <= 20", "Loan < 4", "Loan <= 15, 0.5":
        assert not cut.check(text), text
    with pytest.raises(ValueError):
        cut.check("Job <= 15")
    for text in "Loan, 0.97", "Loan (thousands), 0,971", "('Loan', 0.971)", "Loan (gain = 0.971)":
        assert root.check(text), text
    assert not root.check("Loan, 0.5") and not root.check("Job, 0.97")
    bits = exercise("entropy", difficulty="easy", **own)
    assert bits.check("H = 0.971") and bits.check("≈0.971") and not bits.check("H = 0.5")
    assert exercise("tree", **own).check("Loan").slip == "missing branch"


def test_a_tree_of_flags_may_be_given_by_cuts_or_by_values():
    X = pd.DataFrame({"f": [0, 0, 0, 0, 1, 1, 1, 1, 1, 0], "g": [0, 1, 0, 1, 0, 1, 0, 1, 1, 1]})
    y = pd.Series(list("nnnnnynyyn"), name="y")
    question = exercise("tree", X=X, y=y)
    assert question.check(question.answer) and question.check(ID3Classifier().fit(X, y))
    assert question.check("f(<= 0.5: n, > 0.5: g(0: n, 1: y))")
    assert not question.check("f(0: n, 1: g(0: y, 1: n))")
