"""Debian's iperf3 as a server, with the host's as its client. Each stream has a thread."""

import json

import pytest

from tests.support.linux_boards import boot, output_of, project
from tests.support.linux_images import linux_table
from tests.support.local_servers import unused_port

pytestmark = [pytest.mark.long, pytest.mark.only_kernel("sel4")]

TABLE = linux_table(packages=["iperf3"], command=["iperf3", "--server"], network=True)


@pytest.fixture(scope="module")
def iperf3(kernel, tmp_path_factory):
    port = unused_port()  # The client wants one port for both protocols.
    forwards = ["--forward", f"{port}:5201", "--forward", f"{port}:5201/udp"]
    with boot(project(tmp_path_factory.mktemp("iperf3"), TABLE), kernel, *forwards) as run:
        yield run


@pytest.mark.parametrize("options", ["", "-R", "-P 3", "-P 3 -R", "--bidir", "-u", "-u -R"])
def test_each_kind_of_measurement(iperf3, options):
    iperf3.console.expect("Server listening on 5201")
    server = ["-c", "127.0.0.1", "-p", iperf3.port(5201)]
    pace = ["-b", "4M", "-l", 1400] if "-u" in options else []
    result = json.loads(output_of("iperf3", "--json", *server, "-t", 1, *pace, *options.split()))
    assert "error" not in result
    totals = result["end"]
    assert 0 < totals["sum_received"]["bytes"] <= totals["sum_sent"]["bytes"]
    assert len(totals["streams"]) == (3 if "-P" in options else 2 if "bidir" in options else 1)
