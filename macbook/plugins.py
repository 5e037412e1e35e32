"""A user's own class or object, named as ``package.module:name``."""

import importlib
import os
import sys
from functools import reduce
from typing import Any

import cloudpickle

from macbook.errors import InputError


def import_object(path: str) -> Any:
    """The object at ``path``. The module may lie in the current folder, as with ``python -m``."""
    module, _, name = path.partition(":")
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    if not all(map(str.isidentifier, [*module.split("."), *name.split(".")])) or module.endswith(
        ".py"
    ):
        raise InputError(f"{path!r} is not of the form package.module:name, with no .py or folder.")
    try:
        imported = importlib.import_module(module)
        found = reduce(getattr, name.split("."), imported)
    except (ImportError, AttributeError, SyntaxError) as error:
        raise InputError(f"{path} cannot be imported: {error}.") from error
    if os.path.dirname(getattr(imported, "__file__", None) or "") == os.getcwd():
        # The other processes of a parallel run may not have this folder.
        cloudpickle.register_pickle_by_value(imported)
    return found


def instance_of(kind: type) -> Any:
    """A user's class, made with its defaults."""
    try:
        return kind()
    except TypeError as error:
        raise InputError(f"{kind.__name__} must be made with no arguments: {error}.") from error
