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
