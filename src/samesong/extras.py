"""Optional dependencies, imported when first needed."""

from importlib import import_module
from types import ModuleType

from samesong.errors import UnavailableError


def require(module: str, *, extra: str) -> ModuleType:
    """Import `module`, or say how to install the extra that brings it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise UnavailableError(
            f"this needs the '{extra}' extra ({error}): "
            f"run pip install '.[{extra}]' in samesong's source folder"
        ) from error
