import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.containers import run
from support.hosts import Network, make_image

SUITES = {"zero-1": "bookworm", "zero-2": "bookworm", "pi4": "trixie"}


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    """Three new hosts. CIPHERHOP_TEST_CACHE names a folder in which to keep their images."""
    if os.geteuid():
        pytest.fail("the test hosts need root: run `sudo make test-ansible`")
    folder = tmp_path_factory.mktemp("hosts")
    cache = Path(os.environ.get("CIPHERHOP_TEST_CACHE", folder)).absolute()
    try:
        (cache / "ccache").mkdir(parents=True, exist_ok=True)
        if not (cache / "key").exists():
            run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", cache / "key")
        public_key = (cache / "key.pub").read_text()
        missing = {suite for suite in SUITES.values() if not (cache / suite).exists()}
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda suite: make_image(cache / suite, suite, public_key), missing))
        with Network(folder, cache / "key", cache / "ccache") as network:
            for name, suite in SUITES.items():
                network.add_host(name, cache / suite)
            yield network
    finally:
        shutil.rmtree(folder)
