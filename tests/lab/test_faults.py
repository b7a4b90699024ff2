import os
import re
import signal
import subprocess
from pathlib import Path

from support import faults
from support.lab import COMMAND, counting_file, exported, until


def test_killed_nodes_lose_and_repeat_nothing(tmp_path):
    faults.kill_at_random(tmp_path, kills=12, seed=1)


def test_a_broker_outage(tmp_path):
    assert faults.outlast_the_broker(tmp_path, batches=600) > 100


def test_a_reflashed_publisher_works_again_by_itself(tmp_path):
    faults.reflash(tmp_path)


def test_lab_restarts_a_node_that_dies(tmp_path):
    values = counting_file(tmp_path / "in.csv", 300)
    command = [*COMMAND, "lab", "--source", "in.csv", "--rate", "100"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as lab:
        until((tmp_path / "lab/fog/store.sqlite").exists)
        for child in Path(f"/proc/{lab.pid}/task/{lab.pid}/children").read_text().split():
            os.kill(int(child), signal.SIGKILL)
        assert len(re.findall("killed by signal 9; restarting", lab.stdout.read())) == 4
    assert lab.returncode == 0
    assert [float(row["value"]) for row in exported(tmp_path / "lab")] == values
