"""apps/gateway as its guide ships it: settings on its disk, its own key, and records that last."""

import base64
import datetime
import json
import shutil
import sqlite3
import ssl
import subprocess
import time
import zoneinfo

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, utils

from bench.time_servers import Chrony
from tests.support.devices import VIRT, Bench
from tests.support.harness import PATIENCE_S, ROOT, lionpy
from tests.support.identity import derived_hostname
from tests.support.local_servers import HOST, Mosquitto, reply, unused_port, web_server
from tests.support.manual import examples
from tests.support.web import ask

pytestmark = pytest.mark.long

NAME = derived_hostname("gateway", "G-7")
ZONE = "Australia/Adelaide"  # Its hours start at half past those of UTC.
MAKE_AUTHORITY = f"""
key="-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
openssl req -x509 $key -subj /CN=authority -keyout ca.key -out ca.pem
openssl req -x509 $key -subj /CN=server -keyout server.key -out server.pem -CA ca.pem \
    -CAkey ca.key -addext subjectAltName=IP:{HOST},IP:127.0.0.1
"""


def shell(script, folder):
    done = subprocess.run(["sh", "-ec", script], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done
    return done.stdout


def claims_of(token, key):
    _, claims, signature = (base64.urlsafe_b64decode(f"{each}==") for each in token.split("."))
    der = utils.encode_dss_signature(int.from_bytes(signature[:32]), int.from_bytes(signature[32:]))
    key.verify(der, token.rpartition(".")[0].encode(), ec.ECDSA(hashes.SHA256()))
    return json.loads(claims)


def until(look):
    deadline = time.monotonic() + PATIENCE_S
    while not (seen := look()):
        assert time.monotonic() < deadline
    return seen


def test_a_board_is_installed_and_loses_no_record_while_the_broker_is_away(kernel, tmp_path):
    [guide] = (each.text for each in examples("docs/guides/gateway.md") if each.name == "installer")
    hashing, _, installing = guide.partition("\n")
    shell(MAKE_AUTHORITY, tmp_path)
    app = shutil.copytree(ROOT / "apps/gateway", tmp_path / "gateway")
    with (app / "app/settings.py").open("a") as file:
        file.write(f"PUMP_PORT, RECORD_MS, REPORT_MS = {unused_port()}, 300, 2000\n")
    disk = tmp_path / "gateway.img"
    options = ["run", app, *kernel, *VIRT, "--forward", "0:80", "--disk", disk]
    options += ["--serial-number", "G-7"]
    ca, certificate, key = (tmp_path / name for name in ("ca.pem", "server.pem", "server.key"))
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=ca)
    tls.load_cert_chain(certificate, key)
    tls.verify_mode = ssl.CERT_REQUIRED
    mutual = f"cafile {ca}\ncertfile {certificate}\nkeyfile {key}\nrequire_certificate true"
    broker = Mosquitto(tmp_path, f"{mutual}\nuse_identity_as_username true")
    watch = ["--cafile", ca, "--cert", certificate, "--key", key, "-t", f"{NAME}/records"]
    watch += ["-q", "1", "-c", "-i", "watcher"]

    with web_server(tls) as service, Chrony(tmp_path) as chrony:
        service.replies["/means"] = reply()
        settings = {
            "BROKER_PORT": broker.port,
            "TZ": ZONE,
            "NTP_SERVER": f"{HOST}:{chrony.port}",
            "REPORT_URL": f"{service.url}/means",
            "INSTALLER_PASSWORD": shell(hashing, tmp_path).strip(),
        }
        lines = (f"{name} = {json.dumps(value)}\n" for name, value in settings.items())
        (tmp_path / "settings.toml").write_text("".join(lines))
        create = ["create", disk, "--partition", "fat:32MiB", "--partition", "raw:4MiB"]
        put = ["put", disk, tmp_path / "settings.toml", ca, "--partition", "1"]
        assert [lionpy("disk", *each).returncode for each in (create, put)] == [0, 0]

        with Bench(*options) as run:
            assert ask(run.port(), "/installer/request").status == 401
            assert ask(run.port(), "/history?hours=-1").status == 400
            shell(installing.replace(":8080", f":{run.port()}"), tmp_path)
            report = until(lambda: [each for each in service.seen if b"tank" in each.body])[0]
        # That was a power cut, and no broker has listened yet.

        board = x509.load_pem_x509_certificate((tmp_path / "board.pem").read_bytes())
        token = report.headers["Authorization"].removeprefix("Bearer ")
        assert claims_of(token, board.public_key())["sub"] == NAME
        assert lionpy("disk", "extract", disk, tmp_path / "out", "--partition", "1").returncode == 0
        database = sqlite3.connect(tmp_path / "out/history.db")
        stored = [each for (each,) in database.execute("SELECT DISTINCT time FROM readings")]
        database.close()
        hour = datetime.datetime.fromtimestamp(min(stored), zoneinfo.ZoneInfo(ZONE))
        assert next(iter(json.loads(report.body))) == hour.replace(minute=0, second=0).isoformat()

        with broker:
            broker.tool("sub", *watch, "-E")
            with Bench(*options):
                broker.log.expect(f"u'{NAME}'")
                arrived = set()
                while max(arrived, default=0) <= max(stored):
                    broker.log.expect(f"Received PUBLISH [^\n]*{NAME}/records")
                    lines = broker.tool("sub", *watch, "-C", "5").splitlines()
                    arrived |= {json.loads(line)["time"] for line in lines}
        assert set(stored) <= arrived
