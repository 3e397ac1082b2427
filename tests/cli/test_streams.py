"""Redirections, full disks and signals lose nothing, and leave nothing behind."""

import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from samples import houses

KRIGLET = [sys.executable, "-m", "kriglet"]
FIT = "fit houses.csv -t price --model least-squares -o model"


def shell(line, **options):
    command = ["sh", "-c", f'exec "$@" {line}', "sh", *KRIGLET]
    return subprocess.run(command, capture_output=True, text=True, **options)


def contents():
    return {path: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit - -t price -o houses.csv < houses.csv", "houses.csv, which is an input"),
        ("fit /dev/stdin -t price -o houses.csv < houses.csv", "houses.csv, which is an input"),
        ("predict model - -o new.csv < new.csv", "new.csv, which is an input"),
        ("compare houses.csv -t price --test - --report new.csv < new.csv", "which is an input"),
        ("predict model new.csv >> new.csv", "standard output goes to new.csv"),
        ("predict model new.csv >> model", "standard output goes to model"),
        ("predict model - < new.csv >> new.csv", "goes to the file on standard input"),
        ("compare houses.csv -t price >> houses.csv", "standard output goes to houses.csv"),
        ("compare houses.csv -t price --report new.csv >> new.csv", "goes to new.csv too"),
        ("predict model new.csv >> new.csv 2>&1", ""),
    ],
)
def test_no_stream_leads_to_one_of_the_files(kriglet, line, message):
    kriglet(FIT)
    before = contents()
    outcome = shell(line)
    assert outcome.returncode == 1
    assert message in outcome.stderr
    assert contents() == before


def test_notes_stay_out_of_the_results_when_stderr_is_closed(kriglet):
    kriglet(FIT)
    houses(3).assign(area=1e9).to_csv("far.csv", index=False)
    expected = kriglet("predict model far.csv")
    assert "note:" in expected.err
    assert shell("predict model far.csv -o /dev/stdout > out.csv 2>&-").returncode == 0
    assert Path("out.csv").read_text() == expected.out


def test_fit_needs_no_stdout(kriglet, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", None)
        kriglet(FIT)
    assert Path("model").exists()


@pytest.mark.parametrize(
    ("ending", "name"), [("-o out.csv", "out.csv"), ("> out", "standard output")]
)
def test_a_failed_write_names_its_file(kriglet, ending, name):
    kriglet(FIT)
    outcome = shell(
        f"predict model new.csv {ending}",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
    )
    assert (outcome.returncode, outcome.stderr) == (1, f"error: {name}: File too large\n")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_no_draft(kriglet, number):
    kriglet(FIT)
    houses(30_000).to_csv("many.csv", index=False)
    before = contents()
    with subprocess.Popen(
        [*KRIGLET, "predict", "model", "many.csv", "-o", "out.xlsx"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not any(Path().glob(".kriglet-*")):
            time.sleep(0.01)
        process.send_signal(number)
        assert (process.communicate()[1], process.returncode) == (b"", 128 + number)
    assert contents() == before
