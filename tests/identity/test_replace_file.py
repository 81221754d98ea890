"""posix/replace_file.c, through each of its users: two built-in apps, and lions_set_addresses()."""

import pytest

from tests.support.cards import partitions, read_at
from tests.support.images import check_and_read
from tests.support.operating import Board, Desk, make_project

TABLES = """
[apps.web]
source = "web"
language = "c"
network = true
disk = { partition = 1, mount = "/data", format = "littlefs" }
address_file = "/data/addresses.toml"
env_file = "/data/settings.toml"
[journal]
disk = { partition = 2 }
[card]
partitions = { 1 = "4MiB", 2 = "4MiB", 3 = "4MiB" }
"""
MAIN = r"""
#include <lions.h>
#include <stdio.h>
#include <unistd.h>
int main(void)
{
    int failed = lions_setting("SITE") != NULL || lions_setting("MODE") != NULL;
    failed |= lions_set_addresses("# the longer, which comes first") | lions_set_addresses("# new");
    printf("it gave %d\n", failed);
    sleep(86400);
}
"""


@pytest.mark.long
def test_each_file_is_whole_and_no_draft_stays(kernel, tmp_path):
    desk, image = Desk.make(tmp_path / "desk"), tmp_path / "disk.img"
    table = "logs = true\ndisk = { partition = 3 }"
    project = make_project(tmp_path / "project", desk, TABLES, table, {"web/main.c": MAIN})
    with Board(project, *kernel, "--disk", image) as board:
        board.console.expect("it gave 0")
        assert desk.lionpy("trust", board.host, board.fingerprint).returncode == 0
        logged = desk.lionpy("logs", "--no-follow", board.host).stdout  # It waits for the keeper.
        assert logged.count(b"/data/settings.toml is missing") == 1
    files = {}
    for number, place in partitions(image).items():
        (volume := tmp_path / f"{number}.img").write_bytes(read_at(image, *place))
        files |= check_and_read(volume, "littlefs")
    assert files["addresses.toml"] == b"# new" and files["state"].startswith(b"1 ")
    assert files["board.pem"].endswith(b"KEY-----\n")
    assert not [name for name in files if name.endswith(".new")]
