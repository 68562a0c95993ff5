"""Warnings that point at the caller's own line."""

import inspect
import os
import warnings

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
_UNTRACED = os.path.join("torch", "_dynamo", "eval_frame.py")  # wraps some of our functions


def warn(message: str) -> None:
    frame, level = inspect.currentframe(), 1
    while frame is not None:
        file = frame.f_code.co_filename
        if not (file.startswith(_PACKAGE) or file.endswith(_UNTRACED)):
            break
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)
