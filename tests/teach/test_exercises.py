"""Exercises, their marking, and the teaching commands and plots."""

import json
import math
import shlex

import numpy as np
import pandas as pd
import pytest
from arithmetic import check_arithmetic
from scipy.stats import entropy

import infotree
from infotree import ID3Classifier, TreeBuilder, exercise, exercise_sheet
from infotree.cli import main
from infotree.teach.exercises.questions import TOPICS


def bits(labels):
    return entropy(labels.value_counts(), base=2)


def gain(y, x, weighted=True):
    known = y[x.notna()]
    groups = [group for _, group in known.groupby(x, observed=True)]
    sizes = [len(group) if weighted else 1 for group in groups]
    return len(known) / len(y) * (bits(known) - np.average(list(map(bits, groups)), weights=sizes))


def asked(task):
    return next(task.X[name] for name in task.X if f" {name} " in task.question)


@pytest.mark.parametrize("difficulty", ["easy", "medium", "hard"])
@pytest.mark.parametrize("topic", TOPICS)
def test_answers_are_right_and_free_of_ties(topic, difficulty):
    for seed in range(4):
        task = exercise(topic, difficulty=difficulty, seed=seed)
        X, y = task.X, task.y
        assert 6 <= len(X) <= 17 and task.check(task.answer)
        assert check_arithmetic(task.solution(), 0.003)
        assert "Answer" not in task.to_text()
        if topic == "entropy":
            column, _, value = task.question.partition("where ")[2].split(",")[0].partition(" = ")
            assert task.answer == pytest.approx(bits(y[X[column] == value] if column else y))
        elif topic in ("gain", "missing", "gain-ratio"):
            divisor = bits(asked(task)) if topic == "gain-ratio" else 1
            assert task.answer == pytest.approx(gain(y, asked(task)) / divisor)
            assert asked(task).isna().any() == (topic == "missing")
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
        lambda: exercise("gini"),
        lambda: exercise(difficulty="cruel"),
        lambda: exercise(seed=0.5),
        lambda: exercise("gain", seed=0).check("a lot"),
        lambda: exercise("gain", seed=0).check(math.nan),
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


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    infotree.datasets.table("golf").to_csv("golf.csv", index=False)

    def run(line, status=0):
        assert main(shlex.split(line)) == status
        return "".join(capsys.readouterr())

    return run


def test_the_steps_command(run, tmp_path):
    assert "−9/14·log₂(9/14) − 5/14·log₂(5/14) = 0.940" in run("steps play-tennis -a id3")
    text = run("steps golf.csv --where outlook=sunny --format markdown")
    assert "**Split on humidity ≤ 75" in text and "Node 0" not in text
    assert "humidity > 75" in run("steps golf --where outlook=sunny --where humidity=90")
    run("steps golf.csv --depth 0 -o figures.csv")
    assert pd.read_csv("figures.csv").gain.round(3).tolist() == [0.247, 0.045, 0.102, 0.048]
    run("steps golf.csv -o golf.tex")
    assert (tmp_path / "golf.tex").read_text().startswith(r"\documentclass")
    assert "never overwritten" in run("steps golf.csv -o golf.csv", 1)
    assert "id3 or c45" in run("steps golf -a forest", 1)
    assert "--node must be" in run("steps golf --node 99", 1)


def test_the_exercise_command(run, tmp_path):
    task = exercise("tree", seed=5)
    assert run("exercise --topic tree --seed 5") == task.to_text() + "\n"
    assert "Correct" in run(f"exercise --topic tree --seed 5 --check '{json.dumps(task.answer)}'")
    assert "Answer:" in run("exercise --seed 5 --solution")
    assert "needs the --seed" in run("exercise --check 0.5", 1)
    assert "--key" in run("exercise --sheet sheet.md", 1)
    run("exercise --topic gain --topic entropy --versions 2 --sheet sheet.md --key key.md")
    assert (tmp_path / "sheet.md").read_text().count("## Question") == 4
    assert "answer key, version 2" in (tmp_path / "key.md").read_text()


@pytest.fixture
def ax():
    return pytest.importorskip("matplotlib.figure").Figure().subplots()


def test_the_entropy_curve_marks_nodes(ax):
    root = ID3Classifier().fit(*infotree.datasets.load("play-tennis")).root_
    infotree.plots.entropy_curve(root, (1, 9), ax=ax)
    shares, heights = ax.lines[0].get_data()
    np.testing.assert_allclose(heights, entropy([shares, 1 - shares], base=2), atol=1e-12)
    marks = [line.get_xydata()[0] for line in ax.lines if line.get_marker() == "o"]
    np.testing.assert_allclose(marks, [[5 / 14, 0.940286], [0.1, 0.468996]], atol=1e-6)
    with pytest.raises(ValueError, match="two classes"):
        infotree.plots.entropy_curve([1, 2, 3], ax=ax)


def test_gain_against_threshold(ax):
    X, y = infotree.datasets.load("golf")
    infotree.plots.gain_by_threshold(X, y, "humidity", ax=ax)
    cuts, gains = ax.lines[0].get_data()
    np.testing.assert_allclose(gains, [gain(y, X.humidity <= cut) for cut in cuts], atol=1e-12)
    assert ax.get_title() == "humidity ≤ 82.5 gains most: 0.102 bits"


def test_gain_against_threshold_counts_weights(ax):
    X, y = infotree.datasets.load("golf")
    weights = 1 + np.arange(len(y)) % 3
    infotree.plots.gain_by_threshold(X, y, "humidity", sample_weight=weights, ax=ax)
    cuts, gains = ax.lines[0].get_data()
    X, y = (each.loc[each.index.repeat(weights)].reset_index(drop=True) for each in (X, y))
    np.testing.assert_allclose(gains, [gain(y, X.humidity <= cut) for cut in cuts], atol=1e-12)


def test_gain_beside_gain_ratio(ax):
    infotree.plots.gain_and_ratio(*infotree.datasets.load("play-tennis"), top=2, ax=ax)
    assert [label.get_text() for label in ax.get_yticklabels()] == ["Outlook", "Humidity"]
    assert [round(bar.get_width(), 3) for bar in ax.patches] == [0.247, 0.152, 0.156, 0.152]
