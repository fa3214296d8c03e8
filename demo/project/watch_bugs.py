"""A watcher for pi-monitors: every line that it prints to stdout wakes the agent.

So it prints only news. It checks cart.py whenever that is saved, and reports each bug once.
Anything else goes to stderr, which is kept in the log and wakes no one.
"""

import os
import runpy
import sys
import time

CASES = [([], 0), ([(5, 3)], 15)]


def find_bugs():
    try:
        total = runpy.run_path("cart.py")["total"]
        results = [(items, expected, total(items)) for items, expected in CASES]
    except Exception as error:
        return {f"BUG cart.py: {error!r}"}
    return {f"BUG cart.py: total({items}) is {got}, not {expected}" for items, expected, got in results if got != expected}


reported, checked = set(), None
while True:
    time.sleep(1)
    saved = os.stat("cart.py").st_mtime_ns
    if saved != checked:
        bugs, checked = find_bugs(), saved
        for bug in sorted(bugs - reported):
            print(bug)
        print(f"checked cart.py: {len(bugs)} failing", file=sys.stderr)
        reported = bugs
