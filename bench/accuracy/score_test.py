"""The scorer must not be kinder than bench/README.md says. Each case is a run of 10 ms frames, made up here."""

import unittest

from score import Outcome, Score, add_run, judge

MS = 1_000_000
TRUTH = {"trouble": "lock-work", "swap": 51, "begin_ns": 505 * MS, "end_ns": 605 * MS, "length_ns": 100 * MS,
         "kind": "cpu", "pid": 7, "tid": 8, "function": "Decode", "call": "", "object": "", "words": ["lock", "37"],
         "runnable_ns": 0}
CAUSE = {"kind": "cpu", "pid": 7, "tid": 8, "function": "Decode", "confidence": "inferred",
         "text": "It held a lock in `Decode` at priority 37."}


def run_with(excess):
    """The frame that begins at 500 ms is longer by so many milliseconds."""
    return {"pid": 7, "planted": [], "swaps_ns": [(10 * i + (excess if i > 50 else 0)) * MS for i in range(100)]}


def report_with(*causes, start=500, end=610, pid=7):
    return {"streams": [{"pid": pid}], "findings": [{"kind": "cpu", "frames": [51], "text": ""}],
            "late_frames": [{"frame": 51, "stream": 0, "start_ns": start * MS, "end_ns": end * MS, "causes": causes}]}


def outcome_of(**changes):
    return judge(TRUTH, run_with(100), report_with(CAUSE | changes))[0]


class ScoreTest(unittest.TestCase):
    def test_every_name_is_needed(self):
        self.assertEqual(outcome_of(), Outcome.ENOUGH)
        self.assertEqual(outcome_of(function="main"), Outcome.BARE)
        for text in "A lock, 37.", "`Decode`, `pthread_mutex_lock`, 37", "`Decode`, a lock, 37.5 ms or 1.37 ms":
            self.assertEqual(outcome_of(text=text), Outcome.BARE, text)

    def test_kind_and_thread_must_both_be_right(self):
        for change in {"kind": "spin"}, {"tid": 7}, {"pid": 9}:
            self.assertEqual(outcome_of(**change), Outcome.WRONG, change)
            self.assertEqual(outcome_of(**change, confidence="guess"), Outcome.GUESSED_WRONG, change)
        self.assertEqual(outcome_of(kind="unknown"), Outcome.UNKNOWN)

    def test_only_the_first_cause_counts(self):
        self.assertEqual(judge(TRUTH, run_with(100), report_with(CAUSE | {"kind": "io"}, CAUSE))[0], Outcome.WRONG)

    def test_it_must_be_that_frame_of_that_program(self):
        for report in report_with(CAUSE, start=608, end=620), report_with(CAUSE, pid=9):
            self.assertEqual(judge(TRUTH, run_with(100), report)[0], Outcome.NOT_LATE)

    def test_the_planters_clock_alone_sets_a_trouble_aside(self):
        for excess, is_aside in (20, True), (30, False), (190, False), (210, True):
            for cause in CAUSE, CAUSE | {"kind": "io"}:
                outcome = judge(TRUTH, run_with(excess), report_with(cause))[0]
                self.assertEqual(outcome == Outcome.SET_ASIDE, is_aside, excess)

    def test_a_wait_for_a_core_sets_it_aside_unless_it_was_planted(self):
        for kind, runnable, is_aside in ("cpu", 40, False), ("cpu", 60, True), ("spin", 90, False):
            truth = TRUTH | {"kind": kind, "runnable_ns": runnable * MS}
            self.assertEqual(judge(truth, run_with(100), report_with(CAUSE))[0] == Outcome.SET_ASIDE, is_aside)

    def test_a_quiet_runs_finding_needs_a_long_frame(self):
        for excess, start, unfounded in (5, 500, 0), (1, 500, 1), (5, 700, 1):
            score = Score()
            add_run(score, "quiet", run_with(excess), report_with(CAUSE, start=start, end=start + 15))
            self.assertEqual((score.quiet_findings, len(score.unfounded)), (1, unfounded))


unittest.main()
