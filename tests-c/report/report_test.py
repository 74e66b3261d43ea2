"""Runs the jobs of job.cpp, and checks the statistics and the trace that they leave.

usage: report_test.py LAUNCH JOB [TEST...]
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from collections import Counter
from pathlib import Path
from typing import Any

LAUNCH, JOB = sys.argv[1:3]
Event = dict[str, Any]


def table_rows(report: str) -> dict[str, list[str]]:
    """The cells of each row of the table, by operation."""
    rows = (re.split(r" {3,}", line.strip()) for line in report.splitlines())
    return {cells[0]: cells[1:] for cells in rows if len(cells) == 5}


class JobTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def run_job(self, scenario: str, settings: list[list[str]], succeeds: bool = True) -> str:
        """Starts a rank for each list of settings, and returns all that the job prints."""
        ranks = [["1", "env", *own, JOB, scenario] for own in settings]
        others = [word for rank in ranks[1:] for word in (":", "-n", *rank)]
        done = subprocess.run(
            [LAUNCH, *ranks[0], *others],
            cwd=self.folder,
            env={name: text for name, text in os.environ.items() if not name.startswith("FERRY_")},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=60,
            check=False,
        )
        self.assertEqual(done.returncode == 0, succeeds, done.stdout)
        return done.stdout

    def files(self) -> list[str]:
        return sorted(path.name for path in self.folder.iterdir())

    def events(self, name: str, phase: str = "X") -> list[Event]:
        trace = json.loads((self.folder / name).read_text())
        return [event for event in trace["traceEvents"] if event["ph"] == phase]


class Statistics(JobTest):
    def test_one_table_has_the_calls_the_pairs_and_the_routes(self) -> None:
        report = self.run_job("known_calls", [["FERRY_STATS=1"]] * 3)
        self.assertEqual(report.count("statistics of 3 ranks"), 1, report)
        rows = table_rows(report)
        self.assertEqual(rows["all_reduce"][:2], ["3 / 3 / 3", "240 B / 240 B / 240 B"])
        self.assertEqual(rows["send"][:2], ["0 / 0.7 / 2", "0 B / 267 kB / 800 kB"])
        self.assertEqual(rows["receive"][:2], rows["send"][:2])
        self.assertNotIn("gather", rows)
        self.assertRegex(report, r"busiest pairs:\n +0 -> 1: 80\d kB")
        self.assertRegex(report, r"sent 80\d kB by the lane \(100%\)")
        self.assertEqual(self.files(), [])

    def test_it_says_why_the_lane_was_off(self) -> None:
        report = self.run_job("known_calls", [["FERRY_STATS=1", "FERRY_LANE=off"]] * 2)
        self.assertRegex(report, r"sent 0 B by the lane \(0%\) and 80\d kB by MPI")
        self.assertRegex(report, r"lane off on 2 of 2 ranks: .*FERRY_LANE")

    def test_nothing_is_printed_or_written_by_default(self) -> None:
        self.assertNotIn("ferry", self.run_job("known_calls", [[]] * 2))
        self.assertEqual(self.files(), [])


class Trace(JobTest):
    def test_one_file_has_every_call_of_every_rank(self) -> None:
        name = 'a "run" {0} 100%s.json'
        self.run_job("known_calls", [[f"FERRY_TRACE={name}"]] * 3)
        self.assertEqual(self.files(), [name])
        labels = {event["pid"]: event["args"]["name"] for event in self.events(name, "M")}
        self.assertEqual(labels, {rank: f"rank {rank}" for rank in range(3)})

        calls = [event for event in self.events(name) if event["name"] != "set_up"]
        of_rank = [[call for call in calls if call["pid"] == rank] for rank in range(3)]
        shared = [("barrier", 0)] + [("all_reduce", 80)] * 3
        own = [[("send", 400_000)] * 2, [("receive", 400_000)] * 2, []]
        for rank, timeline in enumerate(of_rank):
            made = [(call["name"], call["args"]["bytes"]) for call in timeline]
            self.assertEqual(made, shared + own[rank])
            for call, following in zip(timeline, timeline[1:]):
                self.assertLessEqual(call["args"]["waiting_us"], call["dur"])
                self.assertLessEqual(call["ts"] + call["dur"], following["ts"] + 0.001)
        self.assertEqual(of_rank[0][-1]["args"]["to"], 1)

        # On a common clock, no rank leaves a barrier before the last has entered it.
        barriers = [timeline[0] for timeline in of_rank]
        first_exit = min(barrier["ts"] + barrier["dur"] for barrier in barriers)
        last_entry = max(barrier["ts"] for barrier in barriers)
        self.assertGreater(first_exit + 50_000, last_entry)
        self.assertGreater(barriers[1]["ts"] + 50_000, barriers[0]["ts"])

    def test_many_calls_on_two_threads_are_all_there_and_take_little_memory(self) -> None:
        output = self.run_job("many_calls", [["FERRY_TRACE=run.json"]] * 2)
        calls = [event for event in self.events("run.json") if event["name"] == "barrier"]
        per_thread = Counter((call["pid"], call["tid"]) for call in calls)
        self.assertEqual(per_thread, {(0, 0): 1, (1, 0): 100_001, (1, 1): 100_000})
        # Kept in memory, these calls would take 13 MB.
        self.assertLess(int(re.findall(r"grew by (\d+) kB", output)[0]), 8000)

    def test_a_path_that_cannot_be_written_fails_the_first_call(self) -> None:
        (self.folder / "folder").mkdir()
        for path in ["missing/run.json", "folder"]:
            output = self.run_job("known_calls", [[f"FERRY_TRACE={path}"]], succeeds=False)
            self.assertIn(f"job failed: FERRY_TRACE={path} cannot be written", output)
        self.assertEqual(self.files(), ["folder"])

    def test_an_abort_leaves_the_calls_so_far(self) -> None:
        self.run_job("sum_then_abort", [["FERRY_TRACE=run.json"]], succeeds=False)
        self.assertIn("all_reduce", [call["name"] for call in self.events("run.rank0.json")])


class UnequalRanks(JobTest):
    def test_a_rank_without_ferry_calls_leaves_a_line_and_a_file_for_each_other(self) -> None:
        both = ["FERRY_STATS=1", "FERRY_TRACE=run.json"]
        report = self.run_job("last_rank_abstains", [both] * 3)
        lines = re.findall(r"statistics of rank (\d) alone: 1 calls, 80 B,", report)
        self.assertEqual(sorted(lines), ["0", "1"], report)
        self.assertEqual(self.files(), ["run.rank0.json", "run.rank1.json"])
        calls = [(call["pid"], call["name"]) for call in self.events("run.rank1.json")]
        self.assertEqual(calls, [(1, "all_reduce")])

    def test_ranks_may_have_different_settings(self) -> None:
        report = self.run_job("known_calls", [[], ["FERRY_STATS=1"], ["FERRY_TRACE=run.json"]])
        self.assertIn("statistics of 1 of 3 ranks", report)
        self.assertEqual(table_rows(report)["receive"][0], "2 / 2 / 2")
        self.assertEqual(self.files(), ["run.rank2.json"])

    def test_ranks_that_name_different_files_keep_their_own(self) -> None:
        self.run_job("known_calls", [["FERRY_TRACE=a"], ["FERRY_TRACE=b"]])
        self.assertEqual(self.files(), ["a.rank0", "b.rank1"])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1] + sys.argv[3:])
