"""Text formats that declare their columns one to a line: GSLIB or GeoEAS, ARFF, and LAS."""

import io
import re
from collections.abc import Sequence

import scipy

from kriglet.app.tables.formats.source import Source
from kriglet.encoding.text.numbers import looks_like_number

ARFF = re.compile(rb"(?i)(?:\xef\xbb\xbf|\s|%.*)*+@relation\s")
LAS = re.compile(rb"(?i)(?:\xef\xbb\xbf|\s|#.*)*+~V(?:ersion)?\b")

# The number of columns, and in a gridded file the grid's sizes or a remark.
_COUNT = re.compile(r"\s*([1-9][0-9]{0,3})(?:\s.*|[,;]*)\s*")


def gslib_names(lines: Sequence[str]) -> list[str] | None:
    """The names, if the lines are a title, a count n, n names, and then a row of n numbers."""
    if len(lines) < 4 or not (match := _COUNT.fullmatch(lines[1])):
        return None
    count = int(match[1])
    # A unit or a description stands apart from its name.
    names = [re.split(r"\s\s|\t", line.strip())[0].rstrip(",;") for line in lines[2 : 2 + count]]
    first = next((line for line in lines[2 + count :] if line.strip()), "")
    cells = re.split(r"[\s,;]+", first.strip())
    is_row = len(cells) == count and sum(map(looks_like_number, cells)) > count / 2
    are_names = all(re.match(r"\W*[^\W\d]|[0-9]+[^\W\d]", name) for name in names)
    return names if is_row and are_names else None


def open_arff(content: bytes) -> Source:
    try:
        rows, meta = scipy.io.arff.loadarff(io.StringIO(content.decode("utf-8-sig"), newline=None))
    except Exception as error:  # SciPy lets through whatever its parsing raises
        raise ValueError(
            f"this ARFF file cannot be read ({error}); to make it CSV, replace all the lines down "
            "to @data by one that lists the attributes' names, with commas between"
        ) from error
    cells = ([c.decode() if isinstance(c, bytes) else str(c) for c in row] for row in rows)
    names = [name.strip("'\"") for name in meta.names()]
    nominal = [name for name, kind in zip(names, meta.types(), strict=True) if kind == "nominal"]
    return Source(enumerate(cells, start=1), "ARFF", header=names, categorical=nominal)


def las_refusal() -> ValueError:
    return ValueError(
        "this is a LAS well log, which kriglet does not read; export it as CSV, as "
        "lasio.read('well.las').df().to_csv('well.csv') does"
    )
