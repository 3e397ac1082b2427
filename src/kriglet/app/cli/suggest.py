"""`kriglet suggest`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from kriglet.app.cli.option_groups import with_options
from kriglet.app.cli.options import Output, Report, file_options, option
from kriglet.app.cli.streams import check_files, check_report, file_or_stdout, write_report
from kriglet.app.cli.terminal import say, show_table, tell_all
from kriglet.app.planning.request import TypedRequest, parse_bounds, parse_number, parse_range
from kriglet.app.tables.options import ReadOptions

if TYPE_CHECKING:
    from kriglet.app.planning.plan import Plan

Value = TypeVar("Value")
Several = list[str] | None

_RUNS = "The sheet of runs so far, if any. A response may be blank while under way, or read failed."
_EXPLORE = "A response to predict well everywhere, in place of seeking the best setting."
_RANGE = "A factor's settings: LOW..HIGH, LOW..HIGH:STEP, LOW..HIGH:log or A,B,C; one for each."
_CONSTRAINT = "Such as 'a + b == 1' on factors, or 'impurity <= 2' on a response; may be repeated."


def _request(
    maximize: Annotated[Several, option("A response to make high.", "COL")] = None,
    minimize: Annotated[Several, option("A response to make low.", "COL")] = None,
    aim: Annotated[Several, option("A response to bring to a value.", "COL=VALUE")] = None,
    explore: Annotated[Several, option(_EXPLORE, "COL")] = None,
    ranges: Annotated[Several, option(_RANGE, "NAME=SETTINGS", "--range")] = None,
    constraint: Annotated[Several, option(_CONSTRAINT, "TEXT")] = None,
    bounds: Annotated[
        Several, option("Values that a response cannot pass.", "COL=LOW..HIGH")
    ] = None,
    same: Annotated[Several, option("A factor that is equal across the batch.", "COL")] = None,
    categorical: Annotated[Several, option("These hold codes for categories.", "COL,...")] = None,
    size: Annotated[
        int, typer.Option("-n", min=1, metavar="N", help="How many runs to suggest.")
    ] = 5,
    seed: Annotated[
        int, typer.Option(min=0, metavar="N", help="Another gives another design.")
    ] = 0,
) -> TypedRequest:
    has_objective = bool(maximize or minimize or aim)
    if not has_objective and not explore:
        raise typer.BadParameter("name a response with --maximize, --minimize, --aim or --explore")
    if has_objective and explore:
        reason = "a batch either explores or seeks the best setting; run one after the other"
        raise typer.BadParameter(reason, param_hint="--explore")
    codes = [name.strip() for each in categorical or () for name in each.split(",")]
    folded = [name.casefold() for name in codes]
    return TypedRequest(
        maximize or [],
        minimize or [],
        _by_name(aim, "--aim", lambda _, text: parse_number(text)),
        explore or [],
        _by_name(ranges, "--range", lambda n, text: parse_range(text, n.casefold() in folded)),
        constraint or [],
        _by_name(bounds, "--bounds", lambda _, text: parse_bounds(text)),
        same or [],
        codes,
        size,
        seed,
    )


@with_options(request=_request, reading=file_options)
def suggest(
    *,
    runs: Annotated[str | None, typer.Argument(metavar="[RUNS]", help=_RUNS)] = None,
    request: TypedRequest,
    candidates: Annotated[
        str | None, option("Choose among this table's rows, in place of ranges.", "TABLE")
    ] = None,
    output: Output = None,
    report: Report = None,
    reading: ReadOptions,
) -> None:
    """Choose the next experiments, name the best so far, and say whether to go on."""
    if bool(candidates) == bool(request.ranges):
        raise typer.BadParameter("give either --candidates, or a --range for each factor")
    if runs == candidates == "-":
        raise typer.BadParameter("only one table can be standard input", param_hint="--candidates")
    output = file_or_stdout(output)
    if output and report and output.resolve() == report.resolve():
        raise typer.BadParameter("it names the same file as --output", param_hint="--report")
    inputs = [name for name in (runs, candidates) if name]
    check_files(inputs, output)
    check_report(inputs, report)

    from kriglet.app.planning import wording
    from kriglet.app.planning.output import write_batch
    from kriglet.app.planning.plan import make_plan
    from kriglet.app.tables.writers import output_format

    output_format(output)
    plan = make_plan(runs, candidates, request, reading)
    tell_all("note", plan.notes)
    write_batch(plan, output, inputs)
    if output:
        _show(plan)
        tell_all("note", [f"Wrote the suggestions to {output}"])
    else:
        tell_all("note", wording.verdict(plan))
    if report:
        from kriglet.app.report.campaign import campaign_page

        write_report(report, campaign_page(plan), inputs)


def _by_name(entries: Several, flag: str, parse: Callable[[str, str], Value]) -> dict[str, Value]:
    found: dict[str, Value] = {}
    for entry in entries or ():
        name, _, text = (part.strip() for part in entry.partition("="))
        try:
            if not name or not text:
                raise ValueError(f"{entry!r} needs a name, = and then a value")
            if name.casefold() in map(str.casefold, found):
                raise ValueError(f"{name!r} is given twice")
            found[name] = parse(name, text)
        except ValueError as error:
            raise typer.BadParameter(str(error), param_hint=flag) from None
    return found


def _show(plan: "Plan") -> None:
    from kriglet.app.planning import wording

    say(" ".join(wording.verdict(plan)))
    if len(plan.campaign.problem.objectives) > 1 and len(plan.campaign.best):
        show_table(*wording.best_table(plan.campaign))
        say("Try next:")
    show_table(*wording.batch_table(plan))
    if legend := wording.legend(plan):
        say(legend)
