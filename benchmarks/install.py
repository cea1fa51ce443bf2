"""Installs the package outside the checkout, from a wheel and from a git URL, and grades with it.

It needs a package index, which is why it is not a test. Only what is committed is installed.

    python benchmarks/install.py
"""

import csv
import json
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
SNOOP = """
def bellman_backup(*arguments):
    raise ValueError(len(open({path!r}).read()))
"""


def run(*command: str | Path, cwd: Path) -> None:
    subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.DEVNULL)


def try_out(environment: Path, folder: Path) -> None:
    rlgrade = environment / "bin" / "rlgrade"
    installed = environment / "share/rlgrade/course/solutions/planning/vi_and_pi.py"
    submissions = folder / "submissions"
    submissions.mkdir(parents=True)
    shutil.copy(installed, submissions / "right.py")
    (submissions / "snoop.py").write_text(SNOOP.format(path=str(installed)))
    run(rlgrade, "init", "c", cwd=folder)
    run(rlgrade, "new", "curiosity", cwd=folder / "c")
    run(rlgrade, "release", "curiosity", "--out", "release", cwd=folder / "c")
    run(rlgrade, "grade", "planning", submissions, "--out", "out", cwd=folder / "c")
    with (folder / "c/out/grades.csv").open(encoding="utf-8-sig") as file:
        totals = {row["student"]: row["total"] for row in csv.DictReader(file)}
    result = json.loads((folder / "c/out/results/snoop.json").read_text())
    message = result["questions"][0]["checks"][0]["message"].partition("\n")[0]
    print(f"{folder.name}: {totals}\n  {message}")
    assert totals == {"right": "100", "snoop": "0"} and "PermissionError" in message


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        run("git", "clone", "--quiet", CHECKOUT, "clone", cwd=root)
        run(sys.executable, "-m", "build", "--wheel", "--outdir", ".", "clone", cwd=root)
        venv.create(root / "env", with_pip=True)
        pip = root / "env" / "bin" / "pip"
        sources = {"wheel": str(*root.glob("*.whl")), "git": f"git+{root.as_uri()}/clone"}
        for kind, source in sources.items():
            run(pip, "install", "--no-compile", source, cwd=root)
            try_out(root / "env", root / kind)
            run(pip, "uninstall", "--yes", "rlgrade", cwd=root)


if __name__ == "__main__":
    main()
