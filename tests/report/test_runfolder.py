from pathlib import Path

import pytest

from cipherhop.core.errors import UserError
from cipherhop.experiments import runfolder


def test_runs_started_together_get_their_own_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folders = {runfolder.create(None, "bench") for _ in range(3)}
    assert [folder.parent for folder in folders] == [Path("runs")] * 3


def test_fields_are_kept_and_a_used_folder_is_refused(tmp_path):
    runfolder.create(tmp_path, "pipeline", complete=False, seed=7)
    runfolder.update(tmp_path, complete=True)
    for used in (tmp_path, tmp_path / "run.json"):
        with pytest.raises(UserError, match="already exists"):
            runfolder.create(used, "bench")
    run = runfolder.read(tmp_path)
    assert (run["format"], run["kind"], run["complete"], run["seed"]) == (1, "pipeline", True, 7)
    assert "numpy" in run["versions"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "not a run folder"),
        ("{", "damaged"),
        ("[]", "damaged"),
        ('{"format": 2, "kind": "bench"}', "format 2"),
        ('{"format": 1, "kind": "other"}', "'other' run"),
    ],
)
def test_a_bad_folder_is_named(tmp_path, text, message):
    if text:
        (tmp_path / "run.json").write_text(text)
    with pytest.raises(UserError, match=message):
        runfolder.read(tmp_path)
