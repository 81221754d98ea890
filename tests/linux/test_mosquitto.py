"""Debian's mosquitto, with its own clients."""

import subprocess

import pytest

from tests.support.harness import PATIENCE_S
from tests.support.images import make_image
from tests.support.linux_boards import boot, output_of, project
from tests.support.linux_images import linux_table
from tests.support.seeds import seeded

pytestmark = [pytest.mark.long, pytest.mark.only_kernel("sel4")]

PORT = 1883
TABLE = linux_table(
    packages=["mosquitto"],
    command=["mosquitto", "-c", "/rom/mosquitto.conf"],
    source="broker",
    network=True,
    disk={"mount": "/var/lib/mosquitto", "required": True},
)
CONFIGURATION = """
listener 1883
allow_anonymous true
log_type information
log_type subscribe
persistence true
persistence_location /var/lib/mosquitto
autosave_on_changes true
autosave_interval 1
"""


def client(run, name, *options):
    return [f"mosquitto_{name}", "-h", "127.0.0.1", "-p", str(run.port(PORT)), *options]


@pytest.fixture
def start(kernel, tmp_path):
    folder = project(tmp_path / "project", TABLE, files={"broker/mosquitto.conf": CONFIGURATION})
    disk = make_image(tmp_path / "disk.img", "fat16")
    return lambda: boot(folder, kernel, "--disk", disk, ports=[PORT])


def test_messages_reach_a_subscriber_in_order_at_each_quality(start):
    lines = "".join(f"reading {number}\n" for number in range(30)).encode()
    large = seeded("payload").randbytes(300_000)
    with start() as run:
        for quality, form, sent in (("0", "-s", large), ("1", "-l", lines), ("2", "-l", lines)):
            count = ["-C", "30"] if form == "-l" else ["-C", "1", "-N"]
            command = client(run, "sub", "-t", "plant/#", "-q", quality, "-W", str(PATIENCE_S))
            with subprocess.Popen([*command, *count], stdout=subprocess.PIPE) as subscriber:
                run.console.expect(f"{quality} plant/#")
                output_of(*client(run, "pub", "-t", "plant/pump", "-q", quality, form), typed=sent)
                assert subscriber.stdout.read() == sent


def test_a_retained_message_and_a_session_outlast_a_power_cut(start):
    session = ["-i", "meter", "-c", "-q", "1", "-t", "orders"]
    with start() as run:
        output_of(*client(run, "sub", *session, "-E"))
        output_of(*client(run, "pub", "-t", "orders", "-q", "1", "-m", "while away"))
        output_of(*client(run, "pub", "-t", "lamp", "-q", "1", "-r", "-m", "lit"))
        # It saves after it has acknowledged, and before it serves the next client.
        assert output_of(*client(run, "sub", "-t", "lamp", "-C", "1")) == b"lit\n"
    with start() as run:
        assert output_of(*client(run, "sub", "-t", "lamp", "-C", "1")) == b"lit\n"
        assert output_of(*client(run, "sub", *session, "-C", "1")) == b"while away\n"
