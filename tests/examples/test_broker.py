"""apps/broker: a Python app between Debian's mosquitto and Redis."""

import shutil

import pytest

from tests.support.harness import ROOT
from tests.support.linux_boards import boot, output_of

pytestmark = [pytest.mark.long, pytest.mark.only_kernel("sel4")]

MQTT, REDIS = 1883, 6379


def test_the_recorder_carries_on_and_loses_nothing_when_each_server_is_killed(kernel, tmp_path):
    unlocked = shutil.ignore_patterns("system.lock")
    app = shutil.copytree(ROOT / "apps/broker", tmp_path / "broker", ignore=unlocked)
    sent = {}
    with boot(app, kernel, ports=[MQTT, REDIS]) as run:

        def mosquitto(tool, *words):
            return output_of(f"mosquitto_{tool}", "-h", "127.0.0.1", "-p", run.port(MQTT), *words)

        def publish_five():
            for number in range(len(sent), len(sent) + 5):
                sent[str(number)] = value = f"{60 + number / 2}"
                mosquitto("pub", "-q", 1, "-t", f"readings/boiler/{number}", "-m", value)

        def kill(key, name):
            run.type(key)
            run.console.expect(f"killed {name}")

        def count():
            return int(mosquitto("sub", "-t", "counts/boiler", "-C", 1))

        run.console.expect("recording")
        publish_five()
        run.console.expect("which has 5")

        kill("r", "redis")
        publish_five()
        run.console.expect("which has 10")
        assert count() == 10

        kill("m", "mosquitto")
        run.console.expect(r"mosquitto version \S+ running")
        assert count() == 10
        publish_five()
        run.console.expect("which has 15")

        kill("r", "redis")
        run.console.expect("Ready to accept connections")
        words = output_of("redis-cli", "-p", run.port(REDIS), "hgetall", "readings:boiler").split()
        assert {
            n.decode(): v.decode() for n, v in zip(words[::2], words[1::2], strict=True)
        } == sent
