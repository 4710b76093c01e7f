"""The server's jobs and its store of uploads."""

import threading

import pytest

import mdidm
from mdidm._io import Source
from mdidm._ui import _runner, _store, _work
from mdidm._ui._cache import RESULTS
from mdidm._ui._runner import JobQueue, QueuedJob, Subscription
from mdidm._ui._store import BrowserStorage, Store
from mdidm._ui._visitor import Visitor, acting_for

GB = 10**9


def held(key, memory=0, seconds=60):
    """A run that reports progress until its gate opens."""
    gate = threading.Event()

    def work(progress):
        while not gate.wait(0.005):
            progress(0.5)
        return key

    run = QueuedJob(key, work, seconds, memory)
    run.gate = gate
    return run


def join(queue, run, tab="tab"):
    subscription = Subscription(run, f"browser of {tab}", tab, "Compare", "The job")
    queue.subscribe(subscription)
    return subscription.job


def finish(run):
    run.gate.set()
    assert run.ended.wait(60)
    return run.result


def test_heavy_jobs_wait_in_order_within_the_budget_and_quick_work_goes_ahead():
    queue = JobQueue(lambda: 4 * GB)
    first, large, small = (
        join(queue, held(k, m * GB)) for k, m in zip("abc", (2, 3, 1), strict=True)
    )
    assert [run.started is not None for run in (first, large, small)] == [True, False, False]
    assert (queue.ahead_of(large), queue.ahead_of(small)) == (0, 1)
    assert finish(join(queue, held("light"))) == "light"
    assert finish(join(queue, held("quick", GB, seconds=1))) == "quick"
    assert [finish(run) for run in (first, large, small)] == ["a", "b", "c"]
    assert queue.reserved == 0
    with pytest.raises(mdidm.InputError, match=r"needs about 5,000 MB.*allows its jobs 4,000 MB"):
        join(queue, held("huge", 5 * GB))


def test_a_job_ends_only_when_all_have_stopped_it_and_then_frees_its_memory():
    queue = JobQueue(lambda: GB)
    run, queued = join(queue, held("a", GB), "one"), join(queue, held("b", GB), "three")
    assert join(queue, held("a", GB), "two") is run
    queue.release(lambda each: each.tab == "one")
    assert not run.ended.wait(0.05)
    queue.release(lambda each: each.tab == "two")
    assert run.ended.wait(60)
    assert (run.result, queue.find("a", "two")) == (None, None)
    assert finish(queued) == "b"


def test_a_job_outlives_its_tab_but_not_its_browser(monkeypatch):
    queue = JobQueue()
    run = join(queue, held("a"))
    queue.sweep(lambda browser: False)
    monkeypatch.setattr(_runner, "GRACE", 0.05)
    assert not run.ended.wait(0.1)
    queue.sweep(lambda browser: browser == "browser of tab")
    assert [each.job for each in queue.of_browser("browser of tab")] == [run]
    monkeypatch.setattr(_runner, "GRACE", -1)
    queue.sweep(lambda browser: False)
    assert run.ended.wait(60)


def test_a_failure_stands_only_for_those_who_waited_for_it():
    queue = JobQueue()
    run = join(queue, QueuedJob("a", lambda progress: mdidm.generate("moon")))
    assert run.ended.wait(60)
    assert isinstance(queue.find("a", "tab").error, mdidm.InputError)
    assert queue.find("a", "another tab") is None


@pytest.mark.parametrize("is_open", [False, True])
def test_the_view_replaces_the_job_of_a_reloaded_tab_but_not_of_an_open_one(is_open, monkeypatch):
    monkeypatch.setattr(_work, "is_tab_open", lambda tab: is_open)
    storage = BrowserStorage("browser of first")
    earlier = join(_runner.QUEUE, held("earlier"), "first")
    job = _work.Job(abs, -1)
    job.result()
    with acting_for(Visitor(storage, storage.workspace, "second", page="Compare")):
        assert _work.poll("The job", [job]) == [1]
    assert earlier.ended.wait(0.05 if is_open else 60) == (not is_open)
    storage.clear()


def filled(store, browser, megabytes):
    storage = store.storage_of(browser)
    storage.files["box"] = Source("file", bytes(megabytes * 10**6))
    store.visit(storage, browser)
    return storage


def test_a_full_store_clears_who_left_first_and_nobody_who_is_there(monkeypatch):
    monkeypatch.setenv("MDIDM_STORE_MB", "5")
    store = Store()
    storages = [filled(store, browser, 2) for browser in "abc"]
    assert not store.make_room()
    store.sweep(lambda tab: tab == "a")
    assert [storage.is_empty for storage in storages] == [False, True, False]
    assert store.storage_of("c") is storages[2]
    assert store.storage_of(None).is_empty


def test_uploads_and_their_results_go_when_their_time_is_up(monkeypatch):
    store = Store()
    here, gone = filled(store, "here", 1), filled(store, "gone", 1)
    gone.workspace.add(mdidm.Collection([mdidm.generate("path")]))
    RESULTS.get("derived", lambda _: 1, print, owner="gone")
    store.sweep(lambda tab: tab == "here")
    assert not gone.is_empty
    monkeypatch.setattr(_store._limits, "keep_seconds", lambda: 0)
    store.sweep(lambda tab: tab == "here")
    assert (here.is_empty, gone.is_empty, "derived" in RESULTS) == (False, True, False)


@pytest.mark.parametrize("lease", [600, 0])
def test_a_run_waits_for_the_one_before_it_but_not_past_its_lease(lease, monkeypatch):
    monkeypatch.setattr(_runner, "LEASE", lease)
    begun = threading.Event()

    def second():
        with _runner.turn():
            begun.set()

    with _runner.turn():
        threading.Thread(target=second).start()
        assert begun.wait(0.05 if lease else 60) == (not lease)
    assert begun.wait(60)
