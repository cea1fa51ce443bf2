"""How well bugs are explained: `python benchmarks/explaining.py [NAME ...]`.

Each file in bugs/ holds right answers, separated by `---`. In them `«right¦wrong¦wrong»` marks a
place and the bugs that are put there, one at a time. They are model-written.
"""

import ast
import re
import shutil
import statistics
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import click
import psutil

from rlgrade.course import Course
from rlgrade.grade.job import Job
from rlgrade.sandbox.settings import Sandbox
from rlgrade.workers.pool import Pool

HERE = Path(__file__).parent
PLACE = re.compile("«(.*?)»", re.DOTALL)


def right(text):
    return PLACE.sub(lambda match: match[1].split("¦")[0], text)


def bugs(assignment):
    """Yield each bug's question, files, and the lines that differ from the right answer."""
    for answer in (HERE / "bugs" / f"{assignment.name}.txt").read_text().split("---\n"):
        question = ast.parse(right(answer)).body[-1].name
        file = next(file for file, names in assignment.definitions.items() if question in names)
        text = assignment.reference[file]
        node = next(n for n in ast.parse(text).body if getattr(n, "name", "") == question)
        lines = text.splitlines(keepends=True)
        above, below = "".join(lines[: node.lineno - 1]), "".join(lines[node.end_lineno :])
        for place in PLACE.finditer(answer):
            before = above + right(answer[: place.start()])
            for wrong in place[1].split("¦")[1:]:
                code = before + wrong + right(answer[place.end() :]) + below
                files = {n: t.encode() for n, t in {**assignment.reference, file: code}.items()}
                first = before.count("\n") + 1
                yield question, files, range(first, first + wrong.count("\n") + 1)


def cpu():
    """The CPU time of the workers and all that they started."""
    return sum(sum(each.cpu_times()[:4]) for each in psutil.Process().children(recursive=True))


def measure(assignment, every):
    with Pool(assignment, Sandbox("if possible"), 1) as pool:
        for name, files, lines in list(bugs(assignment))[::every]:
            job = Job("student", files, "a seed", only=(name,), explain=False)
            scored = pool.grade(job)
            source = files[next(f for f in files if name in assignment.definitions[f])]
            bug = source.decode().split("\n")[lines[0] - 1].strip()
            if scored.passed:
                click.echo(f"passes  {name}: {bug}")
                continue
            started = cpu()
            [question] = pool.grade(replace(job, explain=True, scored=scored)).questions
            seconds, where, mistake = cpu() - started, question.where, question.mistake
            verdict = "none" if not where else "line" if where.line in lines else "other"
            public = any(not check.passed and not check.hidden for check in question.checks)
            found = {
                "located": verdict == "line",
                "at another line": verdict == "other",
                "named": bool(mistake),
                "named or located": bool(mistake) or verdict == "line",
                "with a failing case": public or bool(question.example),
            }
            click.echo(
                f"{verdict:5} {seconds:5.2f} s {'' if found['with a failing case'] else 'no case '}"
                f"{name}: {bug}  [{mistake.title if mistake else ''}] "
                f"{question.edit if verdict == 'other' else ''}"
            )
            yield seconds, found


@click.command()
@click.argument("names", nargs=-1)
@click.option("--no-mistakes", is_flag=True, help="Empty each mistakes.py first.")
@click.option("--every", default=1, help="Take only every so many bugs.")
def main(names, no_mistakes, every):
    with tempfile.TemporaryDirectory() as folder:
        for part in ("assignments", "solutions"):
            shutil.copytree(HERE.parent / part, Path(folder, part))
        for path in Path(folder).glob("solutions/*/mistakes.py") if no_mistakes else ():
            path.write_text("MISTAKES = []")
        course = Course(Path(folder))
        names = names or sorted(path.stem for path in HERE.glob("bugs/*.txt"))
        rows = [row for n in names for row in measure(course.assignment(n), every)]
    counts = Counter(key for _, found in rows for key in found if found[key])
    seconds = [each for each, _ in rows]
    click.echo(f"{len(rows)} bugs: " + ", ".join(f"{counts[key]} {key}" for key in rows[0][1]))
    click.echo(
        f"CPU s: median {statistics.median(seconds):.2f}, mean {statistics.mean(seconds):.2f}, "
        f"most {max(seconds):.1f}"
    )


if __name__ == "__main__":
    main()
