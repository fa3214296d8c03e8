"""A pretend deploy, which becomes healthy a while after the build."""

import pathlib
import time

age = time.time() - float(pathlib.Path("deployed-at").read_text())
print("healthy" if age > 8 else "rolling out")
