"""Compares what `explain` says of a recording with the planter's truth. Only the planter's clock says what was long."""

import json
import re
import statistics
import subprocess
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Any

from stage import Failure

Json = dict[str, Any]

NEIGHBOURS = 50  # A frame's usual length is the median of so many on either side.
LONG_RATIO, LONG_NANOSECONDS = 1.2, 2_000_000  # A long frame exceeds its usual length by both.
KINDS_THAT_LOSE_THE_CORE = ("contention", "throttled", "spin")


class Outcome(Enum):
    ENOUGH = "enough"  # Right, and it names all that is needed to act.
    BARE = "bare"  # The right kind and thread, but not all the names.
    UNKNOWN = "unknown"
    GUESSED_WRONG = "guessed wrong"
    WRONG = "confidently wrong"
    NOT_LATE = "not found late"
    SET_ASIDE = "set aside"  # By the planter's clock, the trouble is not what made a frame long.


@dataclass(frozen=True)
class Frame:
    start: int
    end: int
    excess: float
    usual: float


@dataclass(frozen=True)
class Case:
    recording: str
    truth: Json
    outcome: Outcome
    remark: str = ""


@dataclass
class Score:
    cases: list[Case] = field(default_factory=list)
    quiet_frames: int = 0
    quiet_findings: int = 0
    unfounded: list[str] = field(default_factory=list)


def overlap(start: int, end: int, other_start: int, other_end: int) -> int:
    return min(end, other_end) - max(start, other_start)


def frames_during(swaps: list[int], start: int, end: int) -> list[Frame]:
    lengths = [after - before for before, after in zip(swaps, swaps[1:])]
    frames = []
    for i, length in enumerate(lengths):
        if overlap(swaps[i], swaps[i + 1], start, end) > 0:
            usual = statistics.median(lengths[max(0, i - NEIGHBOURS):i + NEIGHBOURS + 1])
            frames.append(Frame(swaps[i], swaps[i + 1], length - usual, usual))
    return frames


def is_same_frame(frame: Frame, late: Json) -> bool:
    """The two clocks cut frames at slightly different places, so most of the shorter one must do."""
    shorter = min(frame.end - frame.start, late["end_ns"] - late["start_ns"])
    return bool(2 * overlap(frame.start, frame.end, late["start_ns"], late["end_ns"]) > shorter)


def says(text: str, words: str) -> bool:
    """As whole words: `pthread_mutex_lock` does not say "lock", nor 37.5 "37"."""
    return re.search(rf"(?<![\w.]){re.escape(words)}s?(?!\w|\.\d)", text, re.IGNORECASE) is not None


def missing_names(truth: Json, cause: Json, text: str) -> list[str]:
    missing = [f'"{words}"' for words in truth["words"] if not says(text, words)]
    for key in "function", "call", "object":
        name, given = truth[key], cause.get(key) or ""
        if name and not ((says(given, name) if key == "object" else given == name) and says(text, name)):
            missing.append(f"the {key} {name}")
    return missing


def judge_cause(truth: Json, cause: Json, finding_text: str) -> tuple[Outcome, str]:
    said = (f"said {cause['kind']} on {cause.get('thread')} ({cause.get('tid')}), {cause.get('confidence')}: "
            f"{cause['text']}")
    if cause["kind"] == "unknown":
        return Outcome.UNKNOWN, said
    if (cause["kind"], cause.get("pid")) != (truth["kind"], truth["pid"]) or truth["tid"] not in (0, cause.get("tid")):
        outcome = Outcome.GUESSED_WRONG if cause.get("confidence") == "guess" else Outcome.WRONG
        return outcome, f"is {truth['kind']} on {truth['tid'] or truth['pid']}; {said}"
    missing = missing_names(truth, cause, f"{cause['text']} {finding_text}")
    return (Outcome.BARE, f"lacks {', '.join(missing)}; {said}") if missing else (Outcome.ENOUGH, said)


def judge(truth: Json, run: Json, report: Json) -> tuple[Outcome, str]:
    begin, end = truth["begin_ns"], truth["end_ns"]
    frames = frames_during(run["swaps_ns"], begin, end)
    if not frames:
        return Outcome.SET_ASIDE, "no frame followed it"
    frame = max(frames, key=lambda each: overlap(each.start, each.end, begin, end))
    lengths = f"{truth['length_ns'] / 1e6:.0f} ms of trouble made a frame {frame.excess / 1e6:.0f} ms longer"
    # Below, the program had the time to spare. Above, something else may truly be the larger cause.
    if not max(truth["length_ns"] / 4, frame.usual / 2) <= frame.excess <= 2 * truth["length_ns"]:
        return Outcome.SET_ASIDE, lengths
    if truth["kind"] not in KINDS_THAT_LOSE_THE_CORE and 2 * truth["runnable_ns"] > frame.excess:
        return Outcome.SET_ASIDE, f"{lengths}, but the thread waited {truth['runnable_ns'] / 1e6:.0f} ms for a core"
    late = max((each for each in report["late_frames"]
                if report["streams"][each["stream"]]["pid"] == run["pid"] and is_same_frame(frame, each)),
               key=lambda each: overlap(frame.start, frame.end, each["start_ns"], each["end_ns"]), default=None)
    if late is None:
        return Outcome.NOT_LATE, lengths
    if not late.get("causes"):
        return Outcome.UNKNOWN, f"frame {late['frame']} has no cause"
    cause = late["causes"][0]
    finding_text = " ".join(each["text"] for each in report["findings"]
                            if late["frame"] in each.get("frames", []) and each["kind"] == cause["kind"])
    outcome, remark = judge_cause(truth, cause, finding_text)
    return outcome, f"frame {late['frame']} {remark}"


def is_borne_out(finding: Json, run: Json, report: Json) -> bool:
    return any(is_same_frame(frame, late) and frame.excess >= max(LONG_NANOSECONDS, (LONG_RATIO - 1) * frame.usual)
               for late in report["late_frames"] if late["frame"] in finding.get("frames", [])
               for frame in frames_during(run["swaps_ns"], late["start_ns"], late["end_ns"]))


def add_run(score: Score, name: str, run: Json, report: Json) -> None:
    score.cases += [Case(name, truth, *judge(truth, run, report)) for truth in run["planted"]]
    if not run["planted"]:
        score.quiet_frames += len(run["swaps_ns"])
        score.quiet_findings += len(report["findings"])
        score.unfounded += [f"{name}: {finding['text']}" for finding in report["findings"]
                            if not is_borne_out(finding, run, report)]


def score_recordings(stallscope: Path, recordings: list[Path]) -> Score:
    score = Score()
    for recording in recordings:
        explained = subprocess.run([stallscope, "explain", "--json", recording], capture_output=True, text=True)
        if explained.returncode != 0:
            raise Failure(f"explain ended with {explained.returncode} on {recording}:\n{explained.stderr}")
        run = json.loads(recording.with_suffix(".truth.json").read_text())
        add_run(score, recording.stem, run, json.loads(explained.stdout))
    return score
