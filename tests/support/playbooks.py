"""Runs the project's playbooks as a user would."""

import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
TOOLS = Path(sys.executable).parent


def inventory(hosts, variables=None, **groups):
    """`hosts` has each host's variables, and each group is a string of their names."""
    return {"all": {"hosts": hosts, "vars": variables or {}}} | {
        group: {"hosts": dict.fromkeys(names.split())} for group, names in groups.items()
    }


def without_hosts(playbook, inventory_file, *arguments, **env):
    """`false` stands in for ssh, so that no address in the inventory is ever contacted."""
    return Play(playbook, inventory_file, *arguments, ANSIBLE_SSH_EXECUTABLE="false", **env)


class Play:
    """One finished run, with its `output` and the `totals` of its recap."""

    def __init__(self, playbook, inventory_file, *arguments, checkout=CHECKOUT, inside=(), **env):
        command = [TOOLS / "ansible-playbook", "-i", inventory_file, playbook]
        done = subprocess.run(
            [*inside, *command, *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            cwd=checkout / "ansible",
            env=os.environ | {"LC_ALL": "C.UTF-8", "ANSIBLE_NOCOLOR": "1"} | env,
        )
        self.succeeded, self.output = done.returncode == 0, done.stdout
        self.totals = Counter()
        for kind, count in re.findall(r"(\w+)=(\d+)", self.output.partition("PLAY RECAP")[2]):
            self.totals[kind] += int(count)
