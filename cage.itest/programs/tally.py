"""Compares CPython's test results outside and inside. Usage: tally.py KNOWN RESULTS MODULE..."""

import collections
import fnmatch
import pathlib
import sys
from xml.etree import ElementTree


def verdicts(folder, module):
    """Returns each test's verdict and message. A module that ran no test has one entry, under its own name."""
    found = {}
    report = folder / f"{module}.xml"
    for case in ElementTree.parse(report).iter("testcase") if report.exists() else []:
        verdict = "passed", ""
        for detail in case:
            if detail.tag in ("failure", "error"):
                verdict = "failed", detail.get("message", "")
            elif detail.tag == "skipped" and verdict[0] == "passed":
                verdict = "skipped", detail.text or ""
        # The suite reports a test whose subtest failed with neither a name nor a verdict.
        if case.get("name") is None:
            verdict = "failed", "a subtest failed"
        # A test that runs more than once has failed if any of its runs has.
        name = f"{module}:{case.get('name', 'unnamed')}"
        if found.get(name, ("",))[0] != "failed":
            found[name] = verdict
    status = (folder / f"{module}.txt").read_text(errors="replace").rsplit("[status ", 1)[-1].rstrip("]\n")
    if status != "0" and all(verdict != "failed" for verdict, _ in found.values()):
        found[module] = "failed", f"status {status}"
    return found or {module: ("skipped", "the module ran no test")}


def reasons(file):
    """Returns the reason for each pattern: the comment above it."""
    known, reason = {}, ""
    for line in file.read_text().splitlines():
        if line.startswith("#"):
            reason = line[1:].strip()
        elif line:
            known[line] = reason
    return known


def main(known, results, modules):
    totals = {"outside": collections.Counter(), "inside": collections.Counter()}
    explained = collections.Counter()
    same = unexplained = 0
    for module in modules:
        sides = {side: verdicts(results / side, module) for side in totals}
        for side, tests in sides.items():
            totals[side].update(verdict for verdict, _ in tests.values())
        # A run that cannot even start fails on both sides, which is no match.
        if sides["outside"].get(module, ("",))[0] == "failed":
            unexplained += 1
            print(f"BROKEN     {module} fails outside too: {sides['outside'][module][1]}")
            continue
        for test in sorted(sides["outside"].keys() | sides["inside"].keys()):
            outside, inside = (sides[side].get(test, ("absent", "")) for side in totals)
            if outside[0] == inside[0]:
                same += 1
                continue
            line = f"{test}: {outside[0]} outside, {inside[0]} inside: {ascii((inside[1] or outside[1]).strip())[1:-1]}"
            reason = next((known[pattern] for pattern in known if fnmatch.fnmatchcase(line, pattern)), None)
            if reason:
                explained[reason] += 1
            else:
                unexplained += 1
                print(f"DIFFERENT  {line[:400]}")
    for reason, count in explained.most_common():
        print(f"differs    {count} x {reason}")
    for side, counts in totals.items():
        print(f"CPython {side}: {counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    print(f"CPython, {len(modules)} modules: {same} same, {explained.total()} different for a known reason,"
          f" {unexplained} unexplained")
    return 1 if unexplained else 0


sys.exit(main(reasons(pathlib.Path(sys.argv[1])), pathlib.Path(sys.argv[2]), sys.argv[3:]))
