"""Run the benchmarks, all or those named, and print a Markdown table for each."""

import sys
from importlib import import_module

from harness import DATA, Result

SUITES = ("accuracy", "hard_data", "speed", "large_tables", "million", "lmnn_grid")


def main(names: list[str]) -> None:
    if unknown := set(names) - set(SUITES):
        sys.exit(f"there is no benchmark {', '.join(unknown)}; choose from {', '.join(SUITES)}")
    if not DATA.is_dir():
        sys.exit(f"the benchmarks read their tables from {DATA}, which does not exist")
    missed = 0
    for name in names or SUITES:
        results = import_module(name).run()
        missed += sum(not result.met for result in results)
        print(f"## {name}\n\n| Measure | Figure | Target | Beside it |\n| --- | ---: | --- | --- |")
        print(*map(_row, results), sep="\n", end="\n\n", flush=True)
    if missed:
        sys.exit(f"targets missed: {missed}")


def _row(result: Result) -> str:
    limits = (("≥", result.at_least), ("≤", result.at_most))
    target = ", ".join(f"{sign} {_number(limit)}" for sign, limit in limits if limit is not None)
    verdict = "" if result.met else " **missed**"
    return f"| {result.name} | {_number(result.value)} | {target}{verdict} | {result.note} |"


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


if __name__ == "__main__":
    main(sys.argv[1:])
