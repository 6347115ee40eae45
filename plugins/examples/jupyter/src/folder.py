"""Opens the granted folder and reads notebooks from it."""

from componentize_py_types import Err
from wit_world.imports import files, types

import notebook

NEED = "notebooks"


def open_folder() -> files.Folder:
    """Raises the host's `denied`, which says whether the grant or the roots are the cause."""
    return files.Folder.open(NEED)


def read_notebook(folder: files.Folder, path: str) -> notebook.Notebook:
    try:
        return notebook.parse(path, folder.read(path))
    except notebook.UnreadableError as error:
        raise Err(types.Error_Other(f"cannot read {path}: {error}")) from error
    except MemoryError as error:
        advice = "Clear its outputs, or raise the plugin's memory limit."
        raise Err(types.Error_TooLarge(f"{path} does not fit in memory. {advice}")) from error
