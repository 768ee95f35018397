"""Plants known troubles in Debian's programs, and counts how often `explain` names them. See bench/README.md."""

import argparse
import json
import random
import shutil
import signal
import sys
from pathlib import Path

from programs import PROGRAMS, TROUBLES, Program
from record import Recorder
from score import score_recordings
from stage import Failure, leave_the_network, machine_has, new_folder
from table import print_score

NEEDS_OF_RECORDING = ("root", "tracefs", "the kernel's own process numbers", "uprobes", "BPF", "network namespaces")
NEEDS_OF_TROUBLES = {"hog": "real-time threads", "quota": "CPU quotas", "fsync": "a disk under /var/tmp"}


def parse_arguments() -> argparse.Namespace:
    def path(text: str) -> Path:
        return Path(text).resolve()

    build = Path(__file__).resolve().parents[2] / "build"
    parser = argparse.ArgumentParser(prog="bench/run accuracy", description=__doc__)
    folders = parser.add_mutually_exclusive_group()
    folders.add_argument("--keep", type=path, metavar="FOLDER", help="keep the recordings and their truth here")
    folders.add_argument("--score", type=path, metavar="FOLDER", help="record nothing, and score those kept here")
    parser.add_argument("--seed", type=int, default=random.randrange(1_000_000), help="default: a new one")
    parser.add_argument("--programs", nargs="+", metavar="NAME", choices=[each.name for each in PROGRAMS],
                        help="of %(choices)s")
    parser.add_argument("--troubles", nargs="+", metavar="NAME", choices=TROUBLES, default=TROUBLES,
                        help="of %(choices)s")
    parser.add_argument("--sizes", nargs="+", type=int, metavar="FRAMES", default=[2, 7],
                        help="each trouble is planted once for each (default: 2 7)")
    parser.add_argument("--quiet-seconds", type=int, metavar="N", default=5, help="default: %(default)s")
    parser.add_argument("--favoured", action="store_true", help="run at nice -20, for a machine that has other work")
    parser.add_argument("--all", action="store_true", help="also list what was said where it was enough")
    parser.add_argument("--json", action="store_true", help="print each trouble's outcome as JSON")
    parser.add_argument("--stallscope", type=path, metavar="FILE", default=build / "stallscope")
    parser.add_argument("--test-programs", type=path, metavar="FOLDER", default=build / "test-programs",
                        help="where the planter was built")
    return parser.parse_args()


def skip(what: str, need: str) -> None:
    print(f"SKIPPED {what}, since this machine lacks: {need}", file=sys.stderr)


def can_plant(trouble: str) -> bool:
    if trouble == "redis" and not shutil.which("redis-check-rdb"):
        skip(trouble, "redis-tools")
        return False
    if trouble in NEEDS_OF_TROUBLES and machine_has(NEEDS_OF_TROUBLES[trouble]) is None:
        skip(trouble, NEEDS_OF_TROUBLES[trouble])
        return False
    return True


def can_run(program: Program) -> bool:
    for name in program.command[0], "weston" if program.on_wayland else "Xvfb":
        if not shutil.which(name):
            skip(program.name, name)
            return False
    return True


def record_all(arguments: argparse.Namespace, programs: list[Program], folder: Path) -> tuple[list[Program], bool]:
    """Gives the programs that were recorded, and whether all were that could be."""
    for need in NEEDS_OF_RECORDING:
        if machine_has(need) is None:
            raise Failure(f"this machine lacks: {need}")
    leave_the_network()
    folder.mkdir(parents=True, exist_ok=True)
    recorder = Recorder(arguments.stallscope, arguments.test_programs, folder, arguments.favoured)
    troubles = list(filter(can_plant, arguments.troubles))
    runnable, recorded = list(filter(can_run, programs)), []
    for program in runnable:
        print(f"Recording {program.name} with --seed {arguments.seed}", file=sys.stderr)
        try:
            recorder.record_both(program, list(filter(program.can_have, troubles)), arguments.sizes,
                                 arguments.quiet_seconds, arguments.seed)
            recorded.append(program)
        except Failure as failure:
            print(f"FAILED: {failure}", file=sys.stderr)
    return recorded, recorded == runnable


def run(arguments: argparse.Namespace, folder: Path) -> bool:
    programs = [each for each in PROGRAMS if not arguments.programs or each.name in arguments.programs]
    programs, is_whole = (programs, True) if arguments.score else record_all(arguments, programs, folder)
    wanted = [folder / f"{each.name}{ending}.dat" for each in programs for ending in ("", "-quiet")]
    recordings = [each for each in wanted if each.exists()]
    if not recordings:
        raise Failure(f"{folder} has no recording to score")
    score = score_recordings(arguments.stallscope, recordings)
    score.cases = [case for case in score.cases if case.truth["trouble"] in arguments.troubles]
    if arguments.json:
        print(json.dumps([{"program": case.recording, "trouble": case.truth["trouble"], "outcome": case.outcome.value,
                           "remark": case.remark} for case in score.cases], indent=2))
    else:
        print_score(score, arguments.all)
    return is_whole


def main() -> int:
    arguments = parse_arguments()
    for ending in signal.SIGHUP, signal.SIGINT, signal.SIGTERM:
        signal.signal(ending, lambda number, _: sys.exit(128 + number))
    try:
        with new_folder() as scratch:
            return 0 if run(arguments, arguments.score or arguments.keep or scratch) else 1
    except Failure as failure:
        print(f"FAILED: {failure}", file=sys.stderr)
        return 1


sys.exit(main())
