"""Exact projections of a body of blobs, at poses given as Scipion's matrices."""

import numpy as np
from scipy.spatial.transform import Rotation

BOX, PIXEL, REFERENCES, PARTICLES = 48, 3.0, 6, 24
random = np.random.default_rng(1)
BLOBS = np.vstack([random.uniform(-9, 9, (3, 30)), np.ones(30)])


def projection(matrix):
    """Scipion's matrix takes a point of the image to the molecule."""
    x, y = (np.linalg.inv(matrix) @ BLOBS)[:2, :, None, None]
    rows, columns = np.indices((BOX, BOX)) - BOX // 2
    return np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / 5).sum(axis=0)


def rigid(rotation, shift):
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:2, 3] = rotation.as_matrix(), shift
    return matrix


def planted_move(mirrored):
    turn = Rotation.from_euler("yz", [180 * mirrored, random.uniform(-180, 180)], degrees=True)
    return rigid(turn, random.uniform(-3, 3, 2))


VIEWS = [rigid(rotation, 0) for rotation in Rotation.random(REFERENCES, random_state=2)]
MOVES = {number: planted_move(mirrored=number % 4 < 2) for number in range(1, PARTICLES + 1)}


def noisy_particles():
    images = [projection(VIEWS[number % REFERENCES] @ move) for number, move in MOVES.items()]
    return (images + random.normal(0, 0.2, np.shape(images))).astype(np.float32)


def assert_close(found, planted):
    np.testing.assert_allclose(found[:3, :3], planted[:3, :3], atol=0.05)
    np.testing.assert_allclose(found[:3, 3], planted[:3, 3], atol=0.3)
