"""`infotree steps`."""

import shlex

import pandas as pd
import pytest

import infotree
from infotree.cli import main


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
