"""What a compact model keeps of the full one, rounded wherever it was one training row's value."""

from dataclasses import replace
from decimal import ROUND_UP, Context

import numpy as np

from kriglet.encoding.blanks import BlankFiller
from kriglet.encoding.design import Design
from kriglet.encoding.encoder import TableEncoder
from kriglet.encoding.novelty import NoveltyDetector, OutlineDetector
from kriglet.gp.likelihoods.interface import Likelihood
from kriglet.model.outliers import Outliers
from kriglet.runtime.arrays import Floats

# The mean inputs of a level with fewer rows would say too much of each.
_FEWEST_ROWS = 10


def two_digits(value: float) -> float:
    return float(f"{value:.2g}")


def _up_to_two_digits(value: float) -> float:
    return float(Context(prec=2, rounding=ROUND_UP).create_decimal(str(value)))


def decimal_step(gap: Floats) -> Floats:
    """The largest power of ten that is no more than each gap."""
    return 10.0 ** np.floor(np.log10(gap))


def rounded_range(low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """Outwards, to a step of between a hundredth and a tenth of the range."""
    step = decimal_step(np.where(high > low, high - low, 1.0) / 10)
    ends = np.floor(low / step) * step, np.ceil(high / step) * step
    return np.where(high > low, ends[0], low), np.where(high > low, ends[1], high)


def rounded_encoder(encoder: TableEncoder) -> TableEncoder:
    """Without a column's exact median, or the cell that shows why one was left out."""
    columns = tuple(
        replace(each, notation=replace(each.notation, typical=two_digits(each.notation.typical)))
        for each in encoder.columns
    )
    left_out = {name: replace(why, cell="") for name, why in encoder.left_out.items()}
    return replace(encoder, columns=columns, left_out=left_out)


def rounded_filler(filler: BlankFiller) -> BlankFiller:
    low, high = rounded_range(filler.low, filler.high)
    return replace(filler, low=low, high=high)


def rounded_detector(encoder: TableEncoder, matrix: Floats) -> OutlineDetector:
    detector = NoveltyDetector.learn(encoder, matrix)
    levels = [
        (position, codes[np.sum(detector.sample[:, [position]] == codes, axis=0) >= _FEWEST_ROWS])
        for position, codes in detector.design.levels
    ]
    design = Design(rounded_filler(detector.design.filler), levels)
    lowest, highest = detector.lowest.copy(), detector.highest.copy()
    numbers = design.filler.numeric
    lowest[numbers], highest[numbers] = rounded_range(lowest[numbers], highest[numbers])
    return replace(detector, design=design, lowest=lowest, highest=highest).without_rows()


def rounded_likelihood(likelihood: Likelihood) -> Likelihood:
    """Upwards, so that its link still takes every value that the full model's does."""
    return likelihood.with_link(likelihood.link.rounded(_up_to_two_digits, likelihood.bounds))


def rounded_outliers(outliers: Outliers) -> Outliers:
    """Without their rows. A component may be a single one's excess."""
    if not outliers.chance:
        return Outliers()
    return Outliers(
        chance=outliers.chance,
        excesses=np.array(list(map(two_digits, outliers.excesses))),
        widths=np.array(list(map(two_digits, outliers.widths))),
        weights=outliers.weights,
        lift_sd=two_digits(outliers.lift_sd),
        bounds=outliers.bounds,
    )
