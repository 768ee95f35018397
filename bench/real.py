"""real.py PROGRAM FOLDER: records a game, a parallel build and a server under load, and times their explanations.

Each is recorded twice, the second time for ten times as long. They stay in FOLDER as NAME-1.dat and NAME-10.dat.
"""

import json
import os
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from accuracy.stage import Failure, Stage, leave_the_network

GAME_SECONDS = 6
OBJECTS = 100
SERVER_SECONDS = 1
LEAST_LEAD_OVER_PERF = 5
RUNS = 3
# The options of `perf record` and of `perf report`. The target is for the first; the second spares perf most work.
WAYS_OF_PERF: list[tuple[str, list[str], list[str]]] = [
    ("its defaults", [], []), ("1 kHz and no inlining", ["-F1000"], ["--no-inline"])]


def run(stage: Stage, *command: str) -> str:
    if stage.start("command", list(command)).wait() != 0:
        raise Failure(f"{' '.join(command)} failed:\n{stage.output_of('command')}")
    return stage.output_of("command")


def answer_of(stage: Stage, program: str, command: str, trace: Path) -> Any:
    return json.loads(run(stage, "sh", "-c", '"$0" "$1" --json "$2" 2>/dev/null', program, command, str(trace)))


def game(stage: Stage, size: int) -> list[str]:
    """Neverball's title screen, which plays a level. It notes when it ended in the file `ended`."""
    if "DISPLAY" not in stage.environment:
        stage.serve_x11()
        (stage.folder / ".neverball").mkdir()
        (stage.folder / ".neverball/neverballrc").write_text("fullscreen 0\nwidth 320\nheight 240\n")
    (stage.folder / "ended").unlink(missing_ok=True)
    played_to_the_end = f"timeout {GAME_SECONDS * size} /usr/games/neverball; [ $? = 124 ]"
    return ["--", "sh", "-c", f"{played_to_the_end} && date +%s.%N >ended"]


def build(stage: Stage, size: int) -> list[str]:
    shutil.copy(Path(__file__).parent.parent / "tests/debug_files/game.cpp", stage.folder)
    objects = " ".join(f"{number}.o" for number in range(OBJECTS * size))
    (stage.folder / "Makefile").write_text(f"game.a: {objects}\n\tar rc $@ $^\n%.o: game.cpp\n\tc++ -O2 -c -o $@ $<\n")
    return ["--", "make", f"-j{os.cpu_count()}"]


def server(stage: Stage, size: int) -> list[str]:
    pid = stage.serve("redis", ["redis-server", "--bind", "127.0.0.1", "--save", ""], lambda said: "Ready to" in said)
    stage.start("clients", ["redis-benchmark", "-l", "-q", "-c", "20", "-t", "set,get,lpush,lpop"])
    return ["--requests", "--pid", str(pid), "--duration", f"{SERVER_SECONDS * size}s"]


def row(what: str, seconds: float, note: str = "") -> None:
    print(f"  {what:46} {seconds * 1000:9.2f} ms     {note}", flush=True)


def best_seconds(stage: Stage, *command: str) -> float:
    times = []
    for _ in range(RUNS):
        start = time.monotonic()
        run(stage, *command)
        times.append(time.monotonic() - start)
    return min(times)


def seconds_since_game(stage: Stage) -> float:
    return time.time() - float((stage.folder / "ended").read_text())


def check_game(stage: Stage, program: str, trace: Path) -> None:
    """An answer with no frames or no names would be quick, and no match for perf's."""
    if not answer_of(stage, program, "explain", trace)["streams"]:
        raise Failure("the game's recording has no frames")
    if "!__libc_start_main" not in run(stage, program, "stacks", "--search", "neverball+", str(trace)):
        raise Failure("the game's stacks have no names")


def race_perf(stage: Stage, program: str, trace: Path) -> None:
    """The game has just been recorded. Neither tool has seen its symbols, since the home folder is new."""
    run(stage, program, "explain", str(trace))
    ours = seconds_since_game(stage)
    check_game(stage, program, trace)
    row("from the game's end to its explanation", ours)
    for way, recording, reporting in WAYS_OF_PERF:
        run(stage, "perf", "record", "--call-graph", "dwarf", *recording, *game(stage, 10))
        run(stage, "perf", "report", "--stdio", *reporting)
        perfs = seconds_since_game(stage)
        verdict = f"; at least {LEAST_LEAD_OVER_PERF}: {'met' if perfs >= LEAST_LEAD_OVER_PERF * ours else 'MISSED'}"
        row(f"peer: perf, with {way}", perfs, f"{perfs / ours:.1f} times ours{'' if recording else verdict}")
        (stage.folder / "perf.data").unlink()


def measure(program: str, folder: Path, workload: Callable[[Stage, int], list[str]]) -> None:
    print(f"A real {workload.__name__}", flush=True)
    for size in (1, 10):
        trace = folder / f"{workload.__name__}-{size}.dat"
        trace.unlink(missing_ok=True)
        with Stage(favoured=False, with_group=False) as stage:
            run(stage, program, "record", "-o", str(trace), *workload(stage, size))
            if workload is game and size == 10:
                race_perf(stage, program, trace)
    with Stage(favoured=False, with_group=False) as stage:  # The server and its clients have ended.
        info = answer_of(stage, program, "info", trace)
        load, explain = (best_seconds(stage, program, command, str(trace)) for command in ("info", "explain"))
    row("peer: info, which only loads", load, f"{info['events']:,} events, {info['lost_events']:,} lost")
    row("explain", explain, f"{explain / load:.2f} times the load")


def main(program: str, folder: Path) -> None:
    try:
        leave_the_network()
        for workload in (game, build, server):
            measure(program, folder, workload)
    except Failure as failure:
        sys.exit(str(failure))


if __name__ == "__main__":
    main(os.path.abspath(sys.argv[1]), Path(sys.argv[2]).absolute())
