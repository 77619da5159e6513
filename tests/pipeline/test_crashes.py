import random
import sys

import pytest

from support.models import ScriptedProvider


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")
def test_after_a_kill_or_a_full_disk_the_next_run_ends_as_an_undisturbed_one(tmp_path, monkeypatch):
    """A sample from every stretch of the compile. benchmarks/crashes.py tries hundreds of steps."""
    from support.crashes import Trials

    monkeypatch.setenv("PYTHONPATH", ":".join(sys.path))
    with ScriptedProvider() as provider:
        trials, choose = Trials(tmp_path / "trial", tmp_path / "saved", provider), random.Random(0)
        assert "pnpm" in str(trials.pages) and "holidays" in str(trials.pages) and trials.calls >= 5
        stretch = trials.steps // 8
        points = [
            (fault, part * stretch + choose.randrange(stretch))
            for fault in ("kill", "limit")
            for part in range(8)
        ]
        assert [problem for point in points for problem in trials.disturb(*point)] == []
