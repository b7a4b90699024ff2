"""The rules of docs/architecture.md."""

import ast
import re
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

from cipherhop.cli.main import COMMANDS, main

ROOT = Path(__file__).parents[1]
NODE = {"core", "ciphers"}
MAY_IMPORT = {
    "ciphers": set(),
    "core": {"ciphers"},
    "publisher": NODE,
    "gateway": NODE,
    "fog": NODE,
    "broker": {"core"},
    "dashboards": {"core"},
    "experiments": {*NODE, "publisher", "gateway", "fog", "broker"},
}


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_a_folder_imports_only_those_below_it(folder):
    for path in (ROOT / folder).rglob("*.py"):
        package = ".".join(("cipherhop", *path.relative_to(ROOT).parts[:-1]))
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.level:
                module = resolve_name(
                    "." * node.level + (node.module or node.names[0].name), package
                )
                assert module.split(".")[1] in {folder, *MAY_IMPORT[folder]}, path


def test_nodes_import_only_what_a_pi_zero_has():
    script = (
        "import sys; before = set(sys.modules)\n"
        "from cipherhop.cli import broker, export, fog, gateway, main, publisher, watch\n"
        "loaded = {name.split('.')[0] for name in set(sys.modules) - before}\n"
        "print(*loaded - sys.stdlib_module_names)"
    )
    loaded = set(subprocess.check_output([sys.executable, "-P", "-c", script], text=True).split())
    allowed = {"cipherhop", "paho", "prometheus_client", "nacl", "dateutil", "six"}
    # paho takes these two if it finds them.
    assert {name for name in loaded if name[0] != "_"} <= {*allowed, "dns", "socks"}


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    assert f"usage: cipherhop {command}" in capsys.readouterr().out


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_links_in_the_manual_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / (target or page.name)
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
