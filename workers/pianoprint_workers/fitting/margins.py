"""One-against-the-rest logistic regression and linear SVM, solved in the span of the recordings.

Features far outnumber recordings, so the weights are sought as a mixture of the recordings, one
number for each. The optimum is liblinear's, which also penalises the intercept.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve
from scipy.special import expit

from pianoprint.arrays import Floats

TOLERANCE = 0.01  # the gradient's length over the weights', which bounds their relative error
MOST_STEPS, MOST_DIRECTIONS, MOST_HALVINGS = 60, 50, 12


def fit_margins(products: Floats, own: NDArray[np.bool_], *, c: float, balanced: bool, hinge: bool) -> Floats:
    """Each recording's share in each performer's weights. Their sums are the intercepts.

    `products` are the recordings' dot products, and `own` (recordings, performers) says who played each.
    """
    kernel, sign = (products + 1).astype(np.float32), np.where(own, 1, -1).astype(np.float32)
    alike = np.where(own, own.sum(axis=0), (~own).sum(axis=0))
    cost = (c * len(own) / (2 * alike) if balanced else np.full(own.shape, c)).astype(np.float32)
    if hinge:
        return np.column_stack([_svm(kernel, *columns) for columns in zip(sign.T, cost.T, strict=True)])
    return _logistic(kernel, sign, cost)


def _svm(kernel: Floats, sign: Floats, cost: Floats) -> Floats:
    """The squared hinge is least squares on the recordings inside the margin: solve, and see which are."""
    inside = (sign > 0) | (np.arange(len(sign)) % 4 == 0)  # a small first guess is quick to solve
    for _ in range(MOST_STEPS):
        system = kernel[inside][:, inside].astype(np.float64)
        system[np.diag_indices_from(system)] += 0.5 / cost[inside]
        shares = np.zeros_like(sign)
        shares[inside] = cho_solve(cho_factor(system.T, overwrite_a=True, check_finite=False), sign[inside])
        before, inside = inside, np.where(inside, sign * shares > 0, sign * (kernel @ shares) < 1 - 1e-4)
        if np.array_equal(before, inside):
            break
    return shares


def _logistic(kernel: Floats, sign: Floats, cost: Floats) -> Floats:
    """Newton's method, for all performers at once."""

    def objective(shares: Floats, scores: Floats) -> Floats:
        loss = np.maximum(-sign * scores, 0) + np.log1p(np.exp(-np.abs(scores)))
        return np.asarray(_dot(shares, scores) / 2 + _dot(cost, loss))

    shares, scores = np.zeros_like(sign), np.zeros_like(sign)
    for _ in range(MOST_STEPS):
        pull = expit(-sign * scores)
        curvature = cost * pull * (1 - pull)
        descent = cost * sign * pull - shares
        heard = kernel @ descent
        if (_dot(descent, heard) <= TOLERANCE**2 * _dot(shares, scores)).all():
            break
        step, change = _newton_step(kernel, curvature, descent, heard)
        length, before = np.ones(sign.shape[1], np.float32), objective(shares, scores)
        for _ in range(MOST_HALVINGS):
            worse = objective(shares + length * step, scores + length * change) > before * (1 + 1e-5)
            if not worse.any():
                break
            length[worse] /= 2
        shares, scores = shares + length * step, scores + length * change
    return shares


def _newton_step(kernel: Floats, curvature: Floats, rest: Floats, heard: Floats) -> tuple[Floats, Floats]:
    """Conjugate gradients, with lengths measured by the kernel. Returns the step, and the kernel times it."""
    step, change = np.zeros_like(rest), np.zeros_like(rest)
    direction, turned, size = rest, heard, _dot(rest, heard)
    enough = 0.02 * size
    for _ in range(MOST_DIRECTIONS):
        if not (going := size > np.maximum(enough, 1e-20)).any():
            break
        bent = direction + curvature * turned
        length = np.divide(size, _dot(turned, bent), out=np.zeros_like(size), where=going)
        step, change, rest = step + length * direction, change + length * turned, rest - length * bent
        heard = kernel @ rest
        last, size = size, _dot(rest, heard)
        keep = np.divide(size, last, out=np.zeros_like(size), where=going)
        direction, turned = rest + keep * direction, heard + keep * turned
    return step, change


def _dot(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->j", first, second))
