"""Writing a file so that a failure leaves the previous one intact."""

import os
import shutil
from contextlib import suppress
from pathlib import Path


def write_atomically(path: str | os.PathLike[str], content: str | bytes) -> Path:
    """Replace the file at `path` with `content` (text is saved as UTF-8), or leave it as it was."""
    path = Path(path).expanduser()
    data = content.encode() if isinstance(content, str) else content
    if path.is_char_device() or path.is_fifo():  # Such as /dev/stdout, which must not be replaced.
        path.write_bytes(data)
        return path
    target = path.resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: make the folder {path.parent} first.")
    if target.is_dir():
        raise IsADirectoryError(f"Cannot write {path}: it is a folder. Give a file name.")
    # tempfile's files and folders are private to their owner, and the target would stay so.
    draft = target.with_name(f".infotree-{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None
    finally:
        with suppress(OSError):
            draft.unlink()
    return path
