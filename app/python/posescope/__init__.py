"""Finds and follows people in video, on the CPU or Apple's Neural Engine."""

try:
    from ._native import Network, Person, Tracker
except ImportError as error:
    from pathlib import Path

    # A wheel is installed without running any code, so this is the first chance to name a missing library.
    _command = Path(__file__).with_name("libraries.txt").read_text().strip()
    raise ImportError(f"{error}\nposescope needs some system libraries. This gets them:\n  {_command}") from None

__all__ = ["Network", "Person", "Tracker"]
