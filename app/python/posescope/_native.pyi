from collections.abc import Sequence
from os import PathLike
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

class Person:
    """One person in one frame. Places are in the frame's pixels."""

    @property
    def id(self) -> int: ...
    @property
    def score(self) -> float: ...
    @property
    def box(self) -> NDArray[np.float32]:
        """x, y, width and height."""

    @property
    def keypoints(self) -> NDArray[np.float32]:
        """A row of x, y and score for each of the tracker's joints."""

    @property
    def world(self) -> NDArray[np.float32] | None: ...
    @property
    def left_hand(self) -> NDArray[np.float32] | None: ...
    @property
    def right_hand(self) -> NDArray[np.float32] | None: ...
    @property
    def face(self) -> NDArray[np.float32] | None: ...
    @property
    def mask(self) -> list[NDArray[np.float32]]:
        """Closed rings of x and y."""

class Tracker:
    """Finds the people in the frames of one video, and follows them."""

    def __init__(
        self,
        model: str | PathLike[str] | None = None,
        backend: str = "cpu",
        *,
        detector: str | PathLike[str] | None = None,
        parts: Sequence[Literal["world", "hands", "face", "mask"]] = (),
        max_people: int = 0,
        threads: int = 0,
        smooth: bool = True,
    ) -> None: ...
    def __call__(self, frame: NDArray[Any], time: float) -> list[Person]:
        """Takes the next uint8 BGR frame, and its time in seconds."""

    def picture(self, frame: NDArray[Any]) -> list[Person]:
        """Takes a picture that has nothing to do with any other."""

    @property
    def joints(self) -> list[str]: ...

class Network:
    """Runs a model's bare network, in the layouts of its own file."""

    def __init__(self, model: str | PathLike[str], backend: str = "cpu", *, threads: int = 0) -> None: ...
    def __call__(self, input: NDArray[Any]) -> dict[str, NDArray[np.float32]]:
        """Returns each output under its name."""
