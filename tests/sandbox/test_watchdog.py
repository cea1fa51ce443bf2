import psutil
import pytest

from rlgrade.judge.student import CallFailed, Student
from rlgrade.load.plan import Plan
from rlgrade.sandbox.launch import Spawner
from rlgrade.sandbox.remote import RemoteRunner, RunnerFault
from rlgrade.sandbox.settings import Sandbox
from rlgrade.sandbox.watchdog import TICK, _Allowance

TICKS = int(3 / TICK)


def test_waiting_for_a_turn_on_a_busy_machine_costs_nothing():
    allowance, call = _Allowance(seconds=1), object()
    starved = [allowance.spent(0.0, call, asleep=False) for _ in range(TICKS)]
    already_replied = [allowance.spent(0.0, object(), asleep=True) for _ in range(TICKS)]
    assert not any(starved + already_replied)


def test_sleeping_through_a_call_counts():
    allowance, call = _Allowance(seconds=1), object()
    assert any(allowance.spent(0.0, call, asleep=True) for _ in range(TICKS))


def run_endless_loop():
    files = {"toy.py": b"def spin():\n    while True: pass"}
    runner = RemoteRunner(Spawner(Sandbox("no")), files, Plan({"toy.py": ["spin"]}))
    with runner, Student(runner, 0.1, 0) as student:
        student.spin()


def raising(error):
    def method(*_):
        raise error

    return method


def test_a_watchdog_that_fails_kills_the_process_and_blames_no_student(monkeypatch):
    monkeypatch.setattr(psutil.Process, "num_threads", raising(KeyError("Threads")))
    with pytest.raises(RunnerFault, match="KeyError"):
        run_endless_loop()


def test_time_is_limited_where_writes_cannot_be_counted_as_under_gvisor(monkeypatch):
    monkeypatch.setattr(psutil.Process, "io_counters", raising(ValueError("rchar")), raising=False)
    with pytest.raises(CallFailed, match="ran for more than"):
        run_endless_loop()
