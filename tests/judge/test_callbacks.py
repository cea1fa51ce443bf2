"""What a check's callback records on the student's side comes back to the check."""

from rlgrade.sandbox.settings import Sandbox
from rlgrade.workers.pool import Pool
from toy import job, make_course

REFERENCE = """
class Counter:
    def __init__(self, *callbacks, more=()):
        ### BEGIN SOLUTION
        self.callbacks = [*callbacks, *more]
        ### END SOLUTION

    def count(self, n):
        for i in range(n):
            for callback in self.callbacks:
                callback(i)
"""
PUBLIC = '''
import collections, functools

LOG = []

class Recorder:
    def __init__(self):
        self.seen, self.calls = [], 0

    def __call__(self, i):
        self.seen.append(i)
        self.calls += 1

@pytest.mark.points(1)
def test_callbacks(student):
    """Each kind records."""
    seen, doubled, given, last, total = [], [], [], collections.deque(maxlen=2), 0
    recorder, counts, held = Recorder(), np.zeros(3), student.hold([])

    def add(i):
        nonlocal total
        total += i
        counts[i] += 1
        LOG.append(i)

    counter = student.Counter(
        seen.append, lambda i: doubled.append(2 * i), last.append, recorder, held.append,
        functools.partial(list.append, given), more=[add],
    )
    counter.count(3)
    counter.count(1)
    assert seen == given == LOG == recorder.seen == student.fetch(held) == [0, 1, 2, 0]
    assert (doubled, list(last), total, recorder.calls) == ([0, 2, 4, 0], [2, 0], 3, 4)
    assert counts.tolist() == [2, 1, 1]
'''


def test_callbacks_record_for_each_student_anew(tmp_path):
    toy = make_course(tmp_path, REFERENCE, {"Counter": (1, [])}, PUBLIC)
    with Pool(toy, Sandbox("if possible"), 1) as pool:
        results = [pool.grade(job(REFERENCE.replace("(n)", end))) for end in ("(n)", "(1)", "(n)")]
    assert [result.total for result in results] == [1, 0, 1], results[0]
