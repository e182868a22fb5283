import os

import pytest

from infotree.files import write_atomically


def test_a_folder_or_a_missing_one_is_refused(tmp_path):
    with pytest.raises(IsADirectoryError, match="Give a file name"):
        write_atomically(tmp_path, "text")
    with pytest.raises(FileNotFoundError, match="make the folder"):
        write_atomically(tmp_path / "absent" / "file", "text")
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="there are no named pipes")
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_atomically(pipe, "晴")
        assert reader.read() == "晴".encode()
    assert pipe.is_fifo()


def test_the_draft_is_a_file_beside_the_target_and_errors_name_the_target(tmp_path, monkeypatch):
    def fail(_):
        assert [each.is_file() for each in tmp_path.iterdir()] == [True]
        raise PermissionError(13, "Permission denied", str(next(tmp_path.iterdir())))

    monkeypatch.setattr("os.fsync", fail)
    with pytest.raises(PermissionError) as refusal:
        write_atomically(tmp_path / "model.json", "text")
    assert refusal.value.filename == str(tmp_path / "model.json")
    assert not list(tmp_path.iterdir())


def test_a_new_file_has_the_usual_access_and_an_old_one_keeps_its_own(tmp_path):
    (usual := tmp_path / "usual").touch()
    assert write_atomically(tmp_path / "new", "text").stat().st_mode == usual.stat().st_mode
    usual.chmod(0o640)
    before = usual.stat().st_mode
    assert write_atomically(usual, "text").stat().st_mode == before
