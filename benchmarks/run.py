"""Run the benchmarks, all or those named, and print a Markdown table for each."""

import math
import sys
from importlib import import_module

from harness import DATA, Limits, Result

SUITES = (
    *("accuracy", "tabarena", "trade_off", "arena", "responses", "hard_data", "error_bars"),
    *("related", "forecasts_and_maps", "forecasts", "panels", "holiday_quarter", "maps"),
    *("campaigns", "campaign_failures", "campaign_exploration", "campaign_fronts"),
    *("campaign_sobol", "explanations", "watching", "compact", "rules", "internals"),
    *("fit_times", "speed", "one_row", "large_tables", "million"),
    *("lmnn_grid", "calls", "commands"),
)
_HEADINGS = "| Measure | Figure | Target | Floor | Beside it |\n| --- | ---: | --- | --- | --- |"


def main(names: list[str]) -> None:
    if unknown := set(names) - set(SUITES):
        sys.exit(f"there is no benchmark {', '.join(unknown)}; choose from {', '.join(SUITES)}")
    if not DATA.is_dir():
        sys.exit(f"the benchmarks read their tables from {DATA}, which does not exist")
    results = []
    for name in names or SUITES:
        found = import_module(name).run()
        print(f"## {name}\n\n{table(found)}\n", flush=True)
        results += found
    conclude(results)


def table(results: list[Result]) -> str:
    return "\n".join([_HEADINGS, *map(_row, results)])


def conclude(results: list[Result]) -> None:
    """Count the missed targets, and fail if any figure is worse than its floor."""
    missed = sum(result.value not in result.target for result in results)
    print(f"targets missed: {missed}", file=sys.stderr)
    if fallen := [result.name for result in results if result.value not in result.floor]:
        sys.exit("\n  ".join(["worse than the floor:", *fallen]))


def _row(result: Result) -> str:
    target = _limits(result.target, result.value, "missed")
    floor = _limits(result.floor, result.value, "failed")
    return f"| {result.name} | {_number(result.value)} | {target} | {floor} | {result.note} |"


def _limits(limits: Limits, value: float, verdict: str) -> str:
    ends = (("≥", limits.low), ("≤", limits.high))
    text = ", ".join(f"{sign} {_number(end)}" for sign, end in ends if math.isfinite(end))
    return text if value in limits else f"{text} **{verdict}**"


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


if __name__ == "__main__":
    main(sys.argv[1:])
