"""Measuring and removing folders that a hostile program has written to."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path

_BLOCK = 4096


def remove_folder(folder: Path) -> None:
    # `shutil.rmtree` gives up on unreadable folders and on very deep ones; these tools do not.
    places = os.pathsep.join([os.defpath, *os.get_exec_path()])
    for tool in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
        subprocess.run([*tool, folder], env={"PATH": places}, capture_output=True)


def holds_more_than(folder: Path, size: int) -> bool:
    """Each entry counts as a block at least, which bounds the number of files and the time taken here."""
    pending = [str(folder)]
    while pending and size >= 0:
        try:
            with os.scandir(pending.pop()) as entries:
                for entry in entries:
                    with suppress(FileNotFoundError):
                        size -= max(_BLOCK, entry.stat(follow_symlinks=False).st_size)
                        if entry.is_dir(follow_symlinks=False):
                            pending.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue  # The program has just removed it.
        except OSError:
            return True  # Unreadable or too deep to name, so it could hide any amount.
    return size < 0
