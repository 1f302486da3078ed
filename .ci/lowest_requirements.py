"""Print pip constraints that pin each run-time dependency to the lowest version allowed."""

import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
for requirement in project["dependencies"] + project["optional-dependencies"]["plot"]:
    print(requirement.replace(">=", "=="))
