"""Every reader at its usual size and at ten times that, on simulated files."""

import shutil
import sys
from functools import partial

import earlybell
from benchmarks import formats_events, formats_moodle, formats_sheets
from benchmarks.measure import median_seconds, print_table, run

FORMATS = [formats_moodle, formats_events, formats_sheets]
READ = "import sys, earlybell; earlybell.read(sys.argv[1:], timezone='Europe/Madrid')"
LARGE_LOG = 5_000_000


def readers(folder, scratch):
    rows = []
    for formats in FORMATS:
        for label, (write, usual) in formats.WRITERS.items():
            for size in (usual, 10 * usual):
                place = scratch / f"{len(rows)}"
                place.mkdir()
                paths = write(place, size)
                ours = partial(earlybell.read, paths, timezone="Europe/Madrid")
                repeats = 3 if size == usual else 1
                seconds = median_seconds(ours, repeats)
                peer = ""
                if label in formats.PEERS:
                    theirs = partial(_in_this_process, formats.PEERS[label], paths)
                    peer = _beside(median_seconds(theirs, repeats), seconds)
                rows.append([label, f"{size:,}", f"{seconds:.2f} s", peer])
                shutil.rmtree(place)
    print_table("Reading, in Python", ["File", "Rows", "Earlybell", "pandas"], rows)


def _beside(theirs, ours):
    return f"{theirs:.2f} s ({theirs / ours:.1f}×)"


def _in_this_process(program, paths):
    arguments, sys.argv = sys.argv, ["peer", *map(str, paths)]
    exec(program, {})
    sys.argv = arguments


def large_log(folder, scratch):
    # Written by another process, because a child's peak memory starts from its parent's.
    writing = "import sys, pathlib; from benchmarks.formats_moodle import log_csv; "
    run("-c", f"{writing}log_csv(pathlib.Path(sys.argv[1]), {LARGE_LOG})", scratch)
    programs = {"Earlybell": READ, "pandas": formats_moodle.PEERS["Moodle log, CSV"]}
    runs = {
        name: sorted(run("-c", program, scratch / "log.csv") for _ in range(3))[1]
        for name, program in programs.items()
    }
    rows = [
        [name, f"{seconds:.1f} s", f"{seconds / runs['Earlybell'][0]:.1f}×", f"{memory:.1f} GB"]
        for name, (seconds, memory) in runs.items()
    ]
    title = f"Reading a simulated Moodle log of {LARGE_LOG:,} rows, as a whole process"
    print_table(title, ["", "Time", "Ratio", "Peak memory"], rows)
