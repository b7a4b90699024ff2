import os
import secrets
from contextlib import contextmanager

import pytest

from support.containers import Project, run


@pytest.fixture(scope="session")
def image(tmp_path_factory):
    """Built on a base from mmdebstrap, so that nothing is pulled. IMAGE names one to use as is."""
    if "IMAGE" in os.environ:
        yield os.environ["IMAGE"]
        return
    folder, name = tmp_path_factory.mktemp("image"), f"cipherhop-test-{secrets.token_hex(4)}"
    archive, trusted = folder / "base.tar", "/etc/host-authorities.pem"
    # pip must trust whom this machine trusts, in case it is behind a mirror.
    hook = f"upload /etc/ssl/certs/ca-certificates.crt {trusted}"
    run("mmdebstrap", "--variant=minbase", f"--customize-hook={hook}", "bookworm", archive)
    changes = ["-c", f"ENV PIP_CERT={trusted}", "-c", f"LABEL {name}=1"]
    try:
        run("docker", "import", *changes, archive, f"{name}-base")
        archive.unlink()
        Project(folder, name).compose("build", "--force-rm", "setup", BASE=f"{name}-base")
        yield name
    finally:
        # Every layer inherits the label.
        run("docker", "image", "prune", "-af", "--filter", f"label={name}")


@pytest.fixture(scope="session")
def new_project(image, tmp_path_factory):
    @contextmanager
    def new():
        project = Project(tmp_path_factory.mktemp("clone"), image)
        project.folder.chmod(0o755)
        try:
            yield project
        finally:
            print(project.compose("logs", "--tail=30", check=False).stdout)
            project.remove()

    return new
