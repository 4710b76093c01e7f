"""`explore` and `mdidm app DATA --model`, each in a process of its own, as a user starts them."""

import subprocess
import sys
import urllib.request

import pytest

import mdidm
from mdidm._cli import main
from tests.app.driving import ROOT, answers, serving

NOTEBOOK = """
import asyncio, sys
import mdidm

def paths(*sizes):
    return [mdidm.generate("path", nodes=n).replace(name=f"path of {n}") for n in sizes]

class Model:  # defined in __main__, and no pickle could carry it
    def __init__(self):
        self.rule = lambda graph: [graph.n_edges, 3.5]
    def __call__(self, graph):
        return self.rule(graph)

async def cell():
    closed = mdidm.explore(paths(3), model=Model(), browser=False)
    closed.close()
    closed.wait()
    labelled = mdidm.Collection(paths(3, 4, 5), ["long", "long", "short"])
    first = mdidm.explore(labelled, model=Model(), browser=False)
    second = mdidm.explore(paths(5, 6), model=Model(), browser=False)
    print(closed.url, first.url, second.url, flush=True)
    sys.stdin.read()
    first.close(), second.close()

asyncio.run(cell())
assert sys.modules["__main__"].Model is Model
"""


def test_explore_serves_live_objects_in_a_running_loop_and_again_after_close(visit):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": ROOT}
    with subprocess.Popen([sys.executable, "-c", NOTEBOOK], **pipes) as process:
        try:
            closed, first, second = process.stdout.readline().split()
            assert all(url.startswith("http://127.0.0.1:") for url in (first, second))
            if closed not in (first, second):
                with pytest.raises(OSError, match="refused"):
                    urllib.request.urlopen(closed, timeout=10)
            assert answers(second, "other.example") == (403, 403)
            visit(address=second).page.get_by_text("1 of 2 predictions flips").wait_for()
            visitor = visit(address=first)
            visitor.page.get_by_text("1 of 3 predictions flips when one edge is removed").wait_for()
            visitor.press("Open in Compare")
            for reloaded in (False, True):
                if reloaded:
                    visitor.page.reload()
                visitor.page.get_by_text("long, ahead by 0.5").wait_for()
                visitor.page.get_by_text("short, ahead by 0.5").wait_for()
            process.stdin.close()
            assert process.wait(60) == 0
        finally:
            process.kill()


def test_the_command_lands_on_the_audit_of_its_data(visit, tmp_path):
    mdidm.save([mdidm.generate("path", nodes=n) for n in (3, 4, 5)], tmp_path / "paths.zip")
    (tmp_path / "own.py").write_text("def model(graph): return [graph.n_edges, 3.5]")
    with serving(tmp_path, arguments=["paths.zip", "--model", "own:model"]) as address:
        visit(address=address).page.get_by_text("1 of 3 predictions flips").wait_for()


def test_a_model_that_does_not_fit_is_refused_before_any_server_starts(tmp_path, capsys):
    graphs = [mdidm.generate("path", nodes=3)]
    with pytest.raises(mdidm.InputError, match="7"):
        mdidm.explore(graphs, mdidm.MPNN.random(7), browser=False)
    mdidm.save(graphs, tmp_path / "paths.zip")
    (tmp_path / "wide.py").write_text("import mdidm\nmodel = mdidm.MPNN.random(7)")
    assert main(["app", str(tmp_path / "paths.zip"), "--model", f"{tmp_path}/wide.py:model"]) == 2
    assert "7" in capsys.readouterr().err
