import os
from contextlib import ExitStack

import pytest

from real_hosts import Gimp, Krita


@pytest.fixture(scope="module")
def started_hosts(request, tmp_path_factory, networks):
    """Both start at once, since each waits long on a new profile."""
    work = tmp_path_factory.mktemp("hosts")
    with ExitStack() as stack:
        yield {
            kind.name: stack.enter_context(kind(request.config.cache.mkdir(f"hosts-{kind.name}"), work).started())
            for kind in (Gimp, Krita)
            if kind.present()
        }


@pytest.fixture(params=["gimp", "krita"])
def host(request, started_hosts):
    if request.param not in started_hosts:
        required = os.environ.get("SOFTSHADOW_REQUIRE_HOSTS") == "1"
        (pytest.fail if required else pytest.skip)(f"no {request.param}; run .ci/install-hosts")
    return started_hosts[request.param]
