import os
import subprocess

from support.playbooks import CHECKOUT, TOOLS


def test_ansible_lint_passes_at_its_strictest():
    done = subprocess.run(
        TOOLS / "ansible-lint",
        cwd=CHECKOUT / "ansible",
        env=os.environ | {"PATH": f"{TOOLS}:{os.environ['PATH']}", "LC_ALL": "C.UTF-8"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
