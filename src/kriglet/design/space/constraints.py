"""Linear constraints, read from text that is parsed and never evaluated."""

import ast
import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from kriglet.encoding.text.labels import did_you_mean
from kriglet.runtime.arrays import Bools, Floats

_LONGEST = 1000
_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_SIGN = r"<=|>=|==|[-+*/()<>=≤≥−×]"
_WORD = r"[^\W\d]\w*"
_SPELLINGS = {"=": "==", "≤": "<=", "≥": ">=", "−": "-", "×": "*"}
_EXAMPLE = "write a sum of columns times numbers, and <=, >= or ==, as in 'a + 2*b <= 10'"

# A linear form: the weight of each name, and under `None` the constant.
_Form = dict[str | None, float]


@dataclass(frozen=True)
class Constraint:
    """`Σ weight · column` is at most `bound`; or below it, or equal to it."""

    text: str
    weights: dict[str, float]
    bound: float
    is_strict: bool = False
    is_equality: bool = False

    def holds(self, columns: Mapping[str, Floats], tolerance: float = 1e-10) -> Bools:
        """Whether each row meets it, to within a share of the size of its terms."""
        terms = np.array([weight * columns[name] for name, weight in self.weights.items()])
        excess, margin = terms.sum(axis=0) - self.bound, tolerance * abs(terms).sum(axis=0)
        if self.is_strict:
            return excess < -1e-10 * abs(self.bound)
        return (abs(excess) if self.is_equality else excess) <= margin


def parse(text: str, names: Collection[str]) -> list[Constraint]:
    """A constraint for each comparison in the text. Names are as they stand, or in backticks."""
    if not isinstance(text, str):
        raise ValueError(f"a constraint is text, such as 'a + b <= 1', not {text!r}")
    if len(text) > _LONGEST:
        raise ValueError(f"a constraint has at most {_LONGEST:,} characters")
    known = [name for name in names if isinstance(name, str) and name]
    try:
        tree = ast.parse(" ".join(_tokens(text, known)), mode="eval").body
        if not isinstance(tree, ast.Compare):
            raise SyntaxError
        sides = pairwise(_form(side, known) for side in (tree.left, *tree.comparators))
        return [_compared(text, *two, sign) for two, sign in zip(sides, tree.ops, strict=True)]
    except (SyntaxError, RecursionError, MemoryError):
        raise ValueError(f"cannot read the constraint {text!r}: {_EXAMPLE}") from None
    except ValueError as error:
        raise ValueError(f"cannot use the constraint {text!r}: {error}") from None


def names_in(texts: Iterable[str], names: Collection[str]) -> list[str]:
    """Those of the names that some constraints depend on."""
    return [name for text in texts for each in parse(text, names) for name in each.weights]


def lone_name(text: str) -> str | None:
    """The name in a text such as `impurity <= 2`, which compares one name with numbers."""
    parts = (part.strip(" `") for part in re.split("[<>=≤≥]+", str(text)[:_LONGEST]))
    names = [part for part in parts if not re.fullmatch(f"[-+]?{_NUMBER}", part)]
    return names[0] if len(names) == 1 and not re.search(r"[+*]|\s[-/]", names[0]) else None


def _tokens(text: str, names: list[str]) -> Iterator[str]:
    """Numbers, signs and placeholders for names: nothing else of the text reaches the parser."""
    bare = [name for name in names if not re.fullmatch(f"{_NUMBER}|{_SIGN}", name)]
    longest_first = "|".join(map(re.escape, sorted(bare, key=len, reverse=True))) or "(?!)"
    pattern = rf"(?P<name>(?:{longest_first})(?!\w)|`[^`]+`|{_WORD})|(?P<number>{_NUMBER})|{_SIGN}"
    follows_number = False
    for match in re.finditer(rf"{pattern}|(?P<unknown>\S)", text, re.IGNORECASE):
        if match["unknown"]:
            raise SyntaxError
        if follows_number and (match["name"] or match[0] == "("):
            yield "*"
        if match["name"]:
            yield f"x{_position(match[0].strip('`'), names)}"
        elif match["number"]:
            yield repr(_finite(float(match[0])))
        else:
            yield _SPELLINGS.get(match[0], match[0])
        follows_number = bool(match["number"])


def _position(typed: str, names: list[str]) -> int:
    alike = [name for name in names if name.casefold() == typed.casefold()]
    if typed in names or len(alike) == 1:
        return names.index(typed if typed in names else alike[0])
    raise ValueError(f"there is no factor or response {typed!r}{did_you_mean(typed, names)}")


def _form(node: ast.expr, names: list[str]) -> _Form:
    match node:
        case ast.Constant(value=float(number)):
            return {None: number}
        case ast.Name(id=placeholder):
            return {names[int(placeholder[1:])]: 1.0}
        case ast.UnaryOp(op=sign, operand=operand):
            return _plus({}, _form(operand, names), -1 if isinstance(sign, ast.USub) else 1)
        case ast.BinOp(left=left, op=sign, right=right):
            return _combined(_form(left, names), sign, _form(right, names))
    raise SyntaxError


def _combined(left: _Form, sign: ast.operator, right: _Form) -> _Form:
    if isinstance(sign, ast.Add | ast.Sub):
        return _plus(left, right, 1 if isinstance(sign, ast.Add) else -1)
    if isinstance(sign, ast.Mult) and list(left) == [None]:
        return _plus({}, right, left[None])
    if list(right) != [None]:
        raise ValueError("it is not linear; write a ratio such as a / b <= 2 as a <= 2*b")
    if isinstance(sign, ast.Div) and not right[None]:
        raise ValueError("it divides by zero")
    return _plus({}, left, right[None] if isinstance(sign, ast.Mult) else 1 / right[None])


def _plus(left: _Form, right: _Form, times: float) -> _Form:
    total = dict(left)
    for name, weight in right.items():
        total[name] = _finite(total.get(name, 0.0) + times * weight)
    return total


def _compared(text: str, left: _Form, right: _Form, sign: ast.cmpop) -> Constraint:
    if isinstance(sign, ast.Gt | ast.GtE):
        left, right = right, left
    gap = _plus(left, right, -1)
    weights = {name: weight for name, weight in gap.items() if name is not None and weight}
    if not weights:
        raise ValueError("it depends on no column")
    is_strict, is_equality = isinstance(sign, ast.Lt | ast.Gt), isinstance(sign, ast.Eq)
    return Constraint(text, weights, -gap.get(None, 0.0), is_strict, is_equality)


def _finite(number: float) -> float:
    if not math.isfinite(number):
        raise ValueError("a number in it is too large")
    return number
