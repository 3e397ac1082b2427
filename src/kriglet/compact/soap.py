"""SOAP: Adam in the eigenbasis of Shampoo's preconditioner (Vyas and others, 2024)."""

import numpy as np

from kriglet.compact.network import Singles

_MOMENTUM, _SQUARES_KEPT, _COVARIANCE_KEPT = 0.9, 0.98, 0.95
_STEPS_A_BASIS = 40
# Added to gradients. A dead unit's averages would decay to subnormal numbers, which are very slow.
_FLOOR = 1e-12


class Soap:
    """The direction of each step, for one matrix of weights whose gradients are `G`.

    With `Q_L` and `Q_R` the eigenvectors of the running means of `G Gᵀ` and `Gᵀ G`, it is
    `Q_L · Adam(Q_Lᵀ G Q_R) · Q_Rᵀ`. That undoes the correlation between the bins of a column.
    """

    def __init__(self, rows: int, columns: int) -> None:
        self._momentum, self._squares = np.zeros((2, rows, columns), np.float32)
        self._left, self._right = (np.zeros((size, size), np.float32) for size in (rows, columns))
        self._bases = [np.eye(size, dtype=np.float32) for size in (rows, columns)]
        self._steps = 0
        # An eigendecomposition is cubic, so a wide layer gets fewer.
        self._steps_a_basis = max(_STEPS_A_BASIS, rows**2 // 2000)

    def direction(self, gradient: Singles) -> Singles:
        gradient = gradient + np.float32(_FLOOR)
        self._steps += 1
        if self._steps % 4 == 1:
            self._left += (1 - _COVARIANCE_KEPT) * (gradient @ gradient.T - self._left)
            self._right += (1 - _COVARIANCE_KEPT) * (gradient.T @ gradient - self._right)
        if self._steps == 1 or self._steps % self._steps_a_basis == 10:
            self._turn()
        left, right = self._bases
        rotated = left.T @ gradient @ right
        self._momentum += (1 - _MOMENTUM) * (rotated - self._momentum)
        self._squares += (1 - _SQUARES_KEPT) * (rotated**2 - self._squares)
        size = np.sqrt(self._squares / (1 - _SQUARES_KEPT**self._steps) + _FLOOR**2) + 1e-7
        # Just after the basis turns, a size may be far too small for its new direction.
        return left @ np.clip(self._momentum / size, -1, 1) @ right.T

    def _turn(self) -> None:
        """To the latest eigenvectors, in which the momentum is kept too."""
        momentum = self._bases[0] @ self._momentum @ self._bases[1].T
        self._bases = [np.linalg.eigh(each)[1] for each in (self._left, self._right)]
        self._momentum = self._bases[0].T @ momentum @ self._bases[1]
