"""Between Scipion's objects and Corral's tables, without Xmipp's Python binding."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Match:
    """A row of the result. Its pose is in Xmipp's projection convention."""

    usable: bool
    reference: int
    psi_degrees: float
    shift: tuple[float, float]
    flip: bool
    correlation: float
    weight: float

    def onto_reference(self) -> NDArray[np.float64]:
        """Takes a point of the particle to its place in the reference: Scipion's matrix for ALIGN_2D."""
        cos, sin = math.cos(math.radians(self.psi_degrees)), math.sin(math.radians(self.psi_degrees))
        turn = np.eye(4)
        turn[:2, :2] = [[cos, -sin], [sin, cos]]
        side = -1.0 if self.flip else 1.0  # a mirror image is the view from behind
        move = np.diag([side, 1.0, side, 1.0])
        move[:2, 3] = self.shift
        return turn @ move


def write_particles(path: str, particles: Any) -> None:
    """The enabled particles, in the order of their ids. RELION's labels have the same units as Scipion."""
    acquisition = particles.getAcquisition()

    def row(particle: Any) -> dict[str, object]:
        cells: dict[str, object] = {"rlnImageName": _image_name(particle)}
        if particles.hasCTF():
            ctf = particle.getCTF()
            optics = particle.getAcquisition() if particle.hasAcquisition() else acquisition
            cells.update(
                rlnDefocusU=ctf.getDefocusU(),
                rlnDefocusV=ctf.getDefocusV(),
                rlnDefocusAngle=ctf.getDefocusAngle(),
                rlnPhaseShift=ctf.getPhaseShift() or 0,
                rlnVoltage=optics.getVoltage(),
                rlnSphericalAberration=optics.getSphericalAberration(),
                rlnAmplitudeContrast=optics.getAmplitudeContrast(),
            )
        return cells

    _write_table(path, (row(particle) for particle in particles.iterItems() if particle.isEnabled()))


def write_references(path: str, references: Iterable[Any], *, with_directions: bool) -> None:
    """Each image's id becomes its `ref`."""

    def row(reference: Any) -> dict[str, object]:
        cells: dict[str, object] = {"image": _image_name(reference), "ref": reference.getObjId()}
        if with_directions:
            x, y, z = reference.getTransform().getMatrix()[:3, 2]
            cells["angleRot"] = math.degrees(math.atan2(y, x))
            cells["angleTilt"] = math.degrees(math.atan2(math.hypot(x, y), z))
        return cells

    _write_table(path, map(row, references))


def read_matches(path: str) -> Iterator[Match]:
    labels: list[str] = []
    with open(path, encoding="utf-8") as table:
        for line in table:
            if line.startswith(" _"):
                labels.append(line.strip()[1:])
            elif labels:
                # A match's columns are numbers and come last, so that spaces in file names do not matter.
                cells = dict(zip(reversed(labels), reversed(line.split())))
                yield Match(
                    usable=int(cells["enabled"]) > 0,
                    reference=int(cells["ref"]),
                    psi_degrees=float(cells["anglePsi"]),
                    shift=(float(cells["shiftX"]), float(cells["shiftY"])),
                    flip=cells["flip"] == "1",
                    correlation=float(cells["maxCC"]),
                    weight=float(cells["weight"]),
                )


def _image_name(image: Any) -> str:
    index, path = image.getLocation()
    name = f"{index}@{path}" if index else path
    quote = '"' if "'" in name else "'"
    return f"{quote}{name}{quote}"


def _write_table(path: str, rows: Iterator[dict[str, object]]) -> None:
    first = next(rows, None)
    if first is None:
        raise ValueError(f"{path} would be empty: no image of the set is enabled")
    with open(path, "w", encoding="utf-8") as table:
        table.write("data_\nloop_\n" + "".join(f"_{label}\n" for label in first))
        table.writelines(" ".join(map(str, row.values())) + "\n" for row in chain([first], rows))
