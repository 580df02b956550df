"""Adds the test cases of a folder of JUnit reports to the counts of CI's steps: totals.py PASSED FAILED FOLDER."""

import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def outcome(case: ElementTree.Element) -> str:
    if case.find("failure") is not None or case.find("error") is not None:
        return "failed"
    return "passed" if case.find("skipped") is None else "skipped"


totals = Counter(passed=int(sys.argv[1]), failed=int(sys.argv[2]))
for report in Path(sys.argv[3]).glob("*.xml"):
    totals.update(outcome(case) for case in ElementTree.parse(report).iter("testcase"))
print(f"{totals['passed']} passed, {totals['failed']} failed, {totals['skipped']} skipped")
sys.exit(totals["failed"] > 0)
