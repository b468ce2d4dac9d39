"""From a walk's clues to the chance that it is complete: a logistic regression, fitted on dev."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from waysay.arrays import Floats


def confidence(weights: Floats, clues: Floats) -> Floats:
    return expit(_inputs(clues) @ weights)


def calibrate(clues: Floats, is_complete: Floats) -> Floats:
    inputs, signs = _inputs(clues), 2 * is_complete - 1

    def loss(weights: Floats) -> tuple[float, Floats]:
        # The penalty keeps the weights finite on a dev set that is small, or all of one outcome.
        margins = signs * (inputs @ weights)
        gradient = weights - inputs.T @ (signs * expit(-margins))
        return weights @ weights / 2 - log_expit(margins).sum(), gradient

    return minimize(loss, np.zeros(inputs.shape[1]), jac=True).x


def _inputs(clues: Floats) -> Floats:
    """Roots, so that one very bad clue does not swamp the rest."""
    return np.column_stack([np.sqrt(np.abs(clues)), np.ones(len(clues))])
