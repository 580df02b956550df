"""Xmipp's own library and its Scipion plugin read what the aligner writes."""

import os
import subprocess
from pathlib import Path

import mrcfile
import numpy as np
import pytest
import xmippLib
from planted import MOVES, REFERENCES, VIEWS, assert_close, noisy_particles, projection
from pwem import ALIGN_2D, ALIGN_PROJ
from pwem.emlib.metadata import iterRows
from xmipp3.convert import geometryFromMatrix, matrixFromGeometry, rowToAlignment

DIRECTIONS = [geometryFromMatrix(view, True)[1][:2] for view in VIEWS]
GALLERY = [matrixFromGeometry(np.zeros(3), np.array([*angles, 0]), True) for angles in DIRECTIONS]


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mrcfile.write("my particles.mrcs", noisy_particles())
    mrcfile.write("gallery.mrcs", np.array([projection(view) for view in GALLERY], np.float32))
    mrcfile.write("classes.mrcs", np.array([projection(view) for view in VIEWS], np.float32))
    gallery = xmippLib.MetaData()
    for number, (rot, tilt) in enumerate(DIRECTIONS):
        row = gallery.addObject()
        gallery.setValue(xmippLib.MDL_IMAGE, f"{number + 1}@gallery.mrcs", row)
        gallery.setValue(xmippLib.MDL_ANGLE_ROT, float(rot), row)
        gallery.setValue(xmippLib.MDL_ANGLE_TILT, float(tilt), row)
    gallery.write("gallery.xmd")


def align(flags):
    program = Path(os.environ["CORRAL_HOME"], "bin/xmipp_align_significant")
    subprocess.run([program, "-i", "my particles.mrcs", "-o", "out.xmd", "--mirror", *flags.split()], check=True)
    return [row.clone() for row in iterRows("out.xmd")]


def pixels(name):
    return xmippLib.Image(name).getData().ravel()


def test_rows_become_the_planted_projection_alignments():
    rows = align("-r gallery.xmd")
    assert rows[1].getValue(xmippLib.MDL_IMAGE) == "000002@my particles.mrcs"
    for row, (number, move) in zip(rows, MOVES.items(), strict=True):
        assert_close(rowToAlignment(row, ALIGN_PROJ).getMatrix(), VIEWS[number % REFERENCES] @ move)


def test_rows_become_the_planted_2d_alignments():
    for row, move in zip(align("-r classes.mrcs --poses 2d"), MOVES.values(), strict=True):
        assert_close(rowToAlignment(row, ALIGN_2D).getMatrix(), move)


@pytest.mark.parametrize("extension", ["stk", "mrcs", "hdf"])
def test_classes_and_their_averages_are_read(extension):
    align(f"-r classes.mrcs --oUpdatedRefs averages.{extension}")
    for row, view in zip(iterRows("classes@averages.xmd"), VIEWS, strict=True):
        members = xmippLib.MetaData(f"class{row.getValue(xmippLib.MDL_REF):06}_images@averages.xmd")
        assert members.size() == row.getValue(xmippLib.MDL_CLASS_COUNT) == len(MOVES) // REFERENCES
        assert np.corrcoef(pixels(row.getValue(xmippLib.MDL_IMAGE)), projection(view).ravel())[0, 1] > 0.98
