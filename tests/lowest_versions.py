"""Prints pip constraints that hold each library at the lowest version that we declare."""

import tomllib
from pathlib import Path

if __name__ == "__main__":
    text = (Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8")
    project = tomllib.loads(text)["project"]
    for needs in (project["dependencies"], *project["optional-dependencies"].values()):
        for need in needs:
            if ">=" in need:
                print(need.replace(">=", "==", 1))
