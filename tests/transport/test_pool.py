import threading
from concurrent.futures import ThreadPoolExecutor
from operator import call

from mdidm._transport._pool import CHUNK, ProgressMeter, run


def test_a_small_job_gets_through_while_an_endless_one_runs():
    running, small_job_done = threading.Event(), threading.Event()

    def endless():
        for _ in range(10**6):
            if small_job_done.is_set():
                return
            yield CHUNK, running.set

    with ThreadPoolExecutor(1) as visitor:
        heavy = visitor.submit(run, call, endless(), 10**6 * CHUNK, ProgressMeter(1, None))
        assert running.wait(30)
        done = []
        run(call, [(CHUNK, lambda: done.append(None))] * 5, 5 * CHUNK, ProgressMeter(1, None))
        assert len(done) == 5
        assert not heavy.done()
        small_job_done.set()
