"""What the user can say to settle a file that could be read in more than one way."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. Whatever is `None` is worked out from the file itself.

    Attributes
    ----------
    delimiter : one character; a space stands for any run of white space.
    decimal : `"."` or `","`, for numbers such as 1,234 that could have either.
    dates : `"dmy"` or `"mdy"`, for dates such as 01/02/2024.
    encoding : the name of a Python codec.
    sheet : the name of a workbook's sheet.
    header : whether a row names the columns.
    wide : whether each period has a column, whose cells are the responses.
    missing : further spellings of a blank cell, each for every column or as `COLUMN=CODE`.
    not_missing : values that look like a code for missing, but are real.
    """

    delimiter: str | None = None
    decimal: str | None = None
    dates: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    header: bool | None = None
    missing: tuple[str, ...] = ()
    not_missing: tuple[str, ...] = ()
    wide: bool = False
