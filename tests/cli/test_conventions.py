"""Exit codes, messages and signals, as a shell user expects them."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest
from samples import houses

KRIGLET = [sys.executable, "-m", "kriglet"]
QUICK_FIT = "fit houses.csv -t price --model least-squares -o model"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("compare absent.csv -t price", "absent.csv: No such file"),
        ("compare houses.csv -t prize", "did you mean 'price'?"),
        ("compare houses.csv -t price --report houses.csv", "which is an input"),
        ("fit houses.csv -t price -o ./houses.csv", "which is an input"),
        ("fit houses.csv -t price -o absent/model", "there is no folder"),
        ("fit houses.csv -t price -o new.csv", "fit saves a model"),
        ("compare houses.csv -t price --report new.pdf", "a report is a web page"),
        ("evaluate model new.csv --report houses.csv", "a report is a web page"),
        ("evaluate model new.csv --by agent", "'agent' (it is needed to score the model)"),
        ("predict model new.csv -o model", "which is an input"),
        ("predict model new.csv -o out.json", "error: cannot write out.json: the formats are"),
        ("predict model new.csv -o out.xlsx.gz", "error: cannot write out.xlsx.gz: the formats"),
        ("predict model --ahead 1100000 -o out.xlsx", "out.xlsx: it holds at most 1,048,575 rows"),
        ("predict houses.csv new.csv", "is not a kriglet model"),
        ("predict model partial.csv", "no column 'area' (the model needs it)"),
    ],
)
def test_failure_is_one_line_and_status_1(kriglet, line, message):
    kriglet(QUICK_FIT)
    houses(5).drop(columns="area").to_csv("partial.csv", index=False)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    outcome = kriglet(line, status=1)
    (complaint,) = outcome.err.splitlines()
    assert complaint.startswith("error: ")
    assert message in complaint
    assert outcome.out == ""
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    ("line", "option"),
    [
        ("compare houses.csv", "--target"),
        ("compare houses.csv -t price --models forest", "--models"),
        ("compare houses.csv -t price --time sold --group town", "--time"),
        ("compare houses.csv -t price --encoding klingon", "--encoding"),
        ("compare houses.csv -t price --delimiter ab", "--delimiter"),
        (f"{QUICK_FIT} --log-target", "--log-target"),
        ("predict model new.csv --level 95", "--level"),
        ("predict model new.csv --quantile half", "--quantile"),
    ],
)
def test_misuse_names_the_option_with_status_2(kriglet, line, option):
    assert option in kriglet(line, status=2).err.splitlines()[-1]


def test_help_leaves_the_numerical_stack_alone():
    command = [sys.executable, "-X", "importtime", "-m", "kriglet", "compare", "--help"]
    outcome = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in outcome.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "pandas", "scipy", "sklearn", "matplotlib", "numba"}


@pytest.fixture
def writing(kriglet):
    """`predict`, reading standard input and held up by more output than a pipe takes."""
    kriglet(QUICK_FIT)
    houses(5_000).to_csv("many.csv", index=False)
    with (
        Path("many.csv").open() as table,
        subprocess.Popen(
            [*KRIGLET, "predict", "model", "-"],
            stdin=table,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            # A shell that runs the tests in the background would have the child ignore Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process,
    ):
        assert process.stdout.readline().startswith(b"sold,town")
        yield process


def test_closed_pipe_ends_quietly(writing):
    writing.stdout.close()
    assert (writing.stderr.read(), writing.wait()) == (b"", 141)


def test_ctrl_c_ends_quietly(writing):
    writing.send_signal(signal.SIGINT)
    assert (writing.communicate()[1].strip(), writing.returncode) == (b"", 130)
