"""Where the calls are meant to differ from Linux's, and the option that traces them."""

import re
from errno import EACCES, ENOSYS, EPERM

import pytest

from tests.support.cross_compiling import compile_for_linux
from tests.support.harness import lionpy, write_files

pytestmark = pytest.mark.long

PRELUDE = r"""
    #define _GNU_SOURCE 1
    #include <errno.h>
    #include <fcntl.h>
    #include <stdio.h>
    #include <sys/inotify.h>
    #include <sys/mman.h>
    #include <sys/stat.h>
    #include <sys/time.h>
    #include <unistd.h>
    #define SHOW(call) (errno = 0, (void)(call), dprintf(1, "%d\n", errno))
"""


@pytest.fixture(params=["c", pytest.param("linux", marks=pytest.mark.only_kernel("sel4"))])
def printed_by(request, kernel, tmp_path):
    """The lines that the body of a main function prints, as an app in C or a binary with glibc."""

    def run(body, *options, keys=""):
        write_files(tmp_path, {"main.c": f"{PRELUDE} int main(void) {{ {body} }}"})
        if request.param == "linux":
            compile_for_linux(tmp_path / "main.c", tmp_path / "program", "-static")
            keys += '\ncommand = ["./program"]'
        system = f'[apps.a]\nsource = "."\nlanguage = "{request.param}"\n{keys}'
        done = lionpy("run", write_files(tmp_path, {"system.toml": system}), *kernel, *options)
        assert done.returncode == 0
        return done.stdout.decode().splitlines()

    return run


def test_what_is_absent_is_named_once_and_what_cannot_be_done_is_refused(printed_by):
    body = r"""
        for (int round = 0; round < 2; round++) {
            SHOW(fork());
            SHOW(inotify_init1(0));
        }
        struct stat status;
        SHOW(creat("/file", 0600));
        SHOW(symlink("file", "/link"));
        SHOW(link("/file", "/link"));
        SHOW(chmod("/file", 0));
        SHOW(chown("/file", 0, 0));
        SHOW(mmap(NULL, 4096, PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
        stat("/file", &status);
        printf("%o %d %d %d\n", status.st_mode & 0777, status.st_uid, getuid(), getpid());
    """
    fork, inotify = (
        f"lionpy: {call} is absent, and gives ENOSYS" for call in ("fork", "inotify_init1")
    )
    absent = [fork, ENOSYS, inotify, ENOSYS, ENOSYS, ENOSYS]
    expected = [*absent, 0, EPERM, EPERM, 0, 0, EACCES, "644 1000 1000 1000"]
    assert printed_by(body) == list(map(str, expected))


def test_an_app_may_set_its_own_time_of_day(printed_by):
    body = r"""
        for (long days = 3; days > 0; days--) {
            struct timeval now;
            settimeofday(&(struct timeval){days * 86400}, NULL);
            gettimeofday(&now, NULL);
            gettimeofday(&now, NULL); /* The gate answers a second reading by itself. */
            printf("%ld\n", now.tv_sec / 86400);
        }
    """
    assert printed_by(body) == ["3", "2", "1"]


@pytest.mark.parametrize(("options", "keys"), [([], "trace = true"), (["--trace"], "")])
def test_a_trace_has_each_call_with_its_arguments_and_result(printed_by, options, keys):
    body = r"""
        mkdir("/größe", 0777);
        lseek(77, -5, SEEK_END);
        write(1, "no newline", 10);
        rename("/größe", "/two\nlines");
    """
    lines = printed_by(body, *options, keys=keys)
    expected = [
        r'\[1000\] mkdirat\(-100, "/größe"\) = 0',
        r"\[1000\] lseek\(77, -5, 2\) = -9 \(Bad file descriptor\)",
        "no newline",
        r"\[1000\] write\(1, \w+, 10\) = 10",
        r'\[1000\] renameat2?\(-100, "/größe", -100, "/two\?lines"(, 0)?\) = 0',
    ]
    assert re.search("\n".join(expected), "\n".join(lines)), lines
