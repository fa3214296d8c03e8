"""A pretend build. The JSON lines become a progress bar, and the last one is its own word on the result."""

import json
import pathlib
import time

STEPS = ["resolve", "compile", "link", "test", "package", "upload"]

for done, step in enumerate(STEPS):
    print(json.dumps({"progress": {"current": done, "total": len(STEPS), "message": step}}))
    time.sleep(1)
    print(f"{step}: ok")

pathlib.Path("deployed-at").write_text(str(time.time()))
print(json.dumps({"progress": {"current": len(STEPS)}}))
print(json.dumps({"monitorOutcome": {"status": "done", "message": "cart 1.0.1 is uploaded"}}))
