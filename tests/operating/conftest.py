import pytest

from lionpy.commands.deploy.keys import make_key
from lionpy.system.key_files import public_text
from tests.support.operating import Board, Desk, make_project

APPS = """
identity = "serial-number"

[apps.web]
source = "web"
network = true
restart = "on-failure"

[apps.job]
source = "job"

[apps.vault]
source = "vault"

[updates]
system = "shop"
key = "{key}"
disk = {{ partition = 1 }}
"""
TABLE = """
keys.bob = "{bob}"
status = true
logs = true
shell = ["web", "job"]
disk = {{ partition = 2 }}
"""
FILES = {
    # It prints a line for each connection to port 80, with what came.
    "web/main.py": """
        import socket
        listener = socket.socket()
        listener.bind(("0.0.0.0", 80))
        listener.listen(5)
        print("web is up")
        while True:
            peer = listener.accept()[0]
            text = peer.recv(1000).decode()
            print("heard", text)
            peer.send(b"done")
            peer.close()
    """,
    "job/main.py": "print('job has run')",
    "vault/main.py": "import time\nprint('vault is up')\nwhile True: time.sleep(1000)",
}


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    return tmp_path_factory.mktemp("operating")


@pytest.fixture(scope="session")
def alice(shop):
    return Desk.make(shop / "alice")


@pytest.fixture(scope="session")
def bob(shop):
    return Desk.make(shop / "bob")


@pytest.fixture(scope="session")
def update_key(shop):
    """The key, and its file."""
    return make_key(shop / "update.key")


@pytest.fixture(scope="session")
def project(shop, alice, bob, update_key):
    apps = APPS.format(key=public_text(update_key[0]))
    return make_project(shop / "project", alice, apps, TABLE.format(bob=bob.public), FILES)


@pytest.fixture(scope="module")
def board(project, kernel, alice, bob):
    forwards = ["--forward", "0:80", "--forward", "0:7100"]
    with Board(project, *kernel, *forwards, "--serial-number", "SN 0042") as run:
        run.console.find("web is up")
        run.messages.find("job ended with status 0")
        for desk in (alice, bob):
            assert desk.lionpy("trust", run.host, run.fingerprint).returncode == 0
        yield run
