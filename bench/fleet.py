"""fleet.py PROGRAM FOLDER [TRACES]: times `stallscope fleet` on two workers, against two bare loops over `explain`.

The traces are copies of the recordings in tests/lab. Each figure is the best of three runs, taken in turns.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryFile

RUNS = 3
TARGET = 1.3
MOST_GROWTH = 12


def bare_loops(program: str, traces: list[Path]) -> None:
    loop = 'for trace; do "$0" explain --json "$trace" >/dev/null || exit; done'
    loops = [subprocess.Popen(["sh", "-c", loop, program, *traces[half::2]]) for half in (0, 1)]
    if any([process.wait() for process in loops]):
        sys.exit("explain failed")


def fleet(program: str, folder: Path, count: int, *options: str) -> int:
    """Gives the peak memory of its largest process, in KiB."""
    with TemporaryFile() as report, TemporaryFile() as errors:
        process = subprocess.Popen([program, "fleet", folder, "--json", *options], stdout=report, stderr=errors)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        report.seek(0)
        errors.seek(0)
        if process.returncode != 0 or json.load(report)["explained"] != count:
            sys.exit(f"not all traces were explained: {errors.read().decode()}")
    return int(usage.ru_maxrss)


@contextmanager
def cluster(folder: Path) -> Iterator[str]:
    """A scheduler and two workers on loopback. Gives the scheduler's address once all are there."""
    contact = folder / "scheduler.json"
    common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0",
              "--scheduler-file", str(contact)]
    with ExitStack() as stack:
        for role, *options in (["scheduler", "--port", "0"], *[["worker", "--nthreads", "1", "--no-nanny"]] * 2):
            process = stack.enter_context(subprocess.Popen(
                [sys.executable, "-m", f"distributed.cli.dask_{role}", *common, *options], stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
        wait = "import sys, distributed; distributed.Client(scheduler_file=sys.argv[1]).wait_for_workers(2)"
        subprocess.run([sys.executable, "-c", wait, contact], check=True, timeout=120)
        yield json.loads(contact.read_text())["address"]


def seconds(work: Callable[[], object]) -> float:
    start = time.monotonic()
    work()
    return time.monotonic() - start


def measure_growth(program: str, folder: Path, traces: list[Path]) -> None:
    """Leaves only a tenth of the traces."""
    def cost(count: int) -> tuple[float, int]:
        peaks: list[int] = []
        times = [seconds(lambda: peaks.append(fleet(program, folder, count, "--redo"))) for _ in range(RUNS)]
        return min(times), min(peaks)

    whole = cost(len(traces))
    kept = max(1, len(traces) // 10)
    for trace in traces[kept:]:
        trace.unlink()
    longer, larger = (of_whole / of_tenth for of_whole, of_tenth in zip(whole, cost(kept)))
    verdict = "met" if max(longer, larger) <= MOST_GROWTH else "MISSED"
    print(f"  Ten times the traces take {longer:.1f} times the time and {larger:.1f} the memory; "
          f"at most {MOST_GROWTH}: {verdict}")


def main(program: str, scratch: Path, count: int) -> None:
    folder = scratch / "traces"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    (scratch / "scheduler.json").unlink(missing_ok=True)
    os.environ["XDG_CACHE_HOME"] = str(scratch / "cache")
    recordings = sorted((Path(__file__).parent.parent / "tests" / "lab").glob("*.dat"))
    traces = [folder / f"{number}.dat" for number in range(count)]
    for number, trace in enumerate(traces):
        shutil.copyfile(recordings[number // 2 % len(recordings)], trace)  # Both loops get the same.
    with cluster(scratch) as address:
        ways: dict[str, Callable[[], object]] = {
            "Peer: two bare loops over explain": lambda: bare_loops(program, traces),
            "fleet --workers 2": lambda: fleet(program, folder, count, "--redo", "--workers", "2"),
            "fleet --scheduler, two workers": lambda: fleet(program, folder, count, "--redo", "--scheduler", address),
            "fleet, with all done before": lambda: fleet(program, folder, count),
        }
        runs = [[seconds(work) for work in ways.values()] for _ in range(RUNS)]
    best = [min(times) for times in zip(*runs)]
    print(f"{count:,} traces; the target is at most {TARGET} times the peer")
    for name, taken in zip(ways, best):
        ratio = taken / best[0]
        print(f"  {name:<38}{taken:7.2f} s{ratio:7.2f} times{'  MISSED' if ratio > TARGET else ''}")
    measure_growth(program, folder, traces)


if __name__ == "__main__":
    main(os.path.abspath(sys.argv[1]), Path(sys.argv[2]).absolute(), int(sys.argv[3]) if len(sys.argv) > 3 else 1000)
