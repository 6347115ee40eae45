"""Turns paths in the granted folder into URIs, and back."""

from urllib.parse import quote, unquote

SCHEME = "notebook"
EXTENSION = ".ipynb"


def is_notebook(path: str) -> bool:
    return path.lower().endswith(EXTENSION)


def to_uri(path: str, scheme: str = SCHEME) -> str:
    return f"{scheme}://{quote(path)}"


def to_path(name: str, scheme: str = SCHEME) -> str:
    """The path for a URI or a path, with or without its extension. The host judges the result."""
    prefix = f"{scheme}://"
    path = unquote(name.removeprefix(prefix)) if name.startswith(prefix) else name
    return path if is_notebook(path) else path + EXTENSION
