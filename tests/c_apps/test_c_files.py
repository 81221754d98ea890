"""The files of an app in C. tests/linux/test_calls.py compares the calls with Linux's."""

import shutil

import pytest

from tests.support.harness import Run, lionpy, write_files
from tests.support.images import MIB, blank, check_and_read, make_image

C_APP = '[apps.a]\nsource = "app"\nlanguage = "c"\n'
PRELUDE = r"""
    #include <dirent.h>
    #include <errno.h>
    #include <stdio.h>
    #include <string.h>
    #include <sys/stat.h>
    #define CHECK(truth) if (!(truth)) return printf("line %d: errno %d\n", __LINE__, errno), 9
"""


def run(kernel, folder, code, *options, grants="", files=None):
    write_files(folder, {"system.toml": C_APP + grants, "app/main.c": code, **(files or {})})
    return lionpy("run", folder, *kernel, *options)


def test_what_was_synced_outlasts_a_power_cut(kernel, tmp_path):
    code = """
        int main(void)
        {
            int file = open("/data/fsync", O_WRONLY | O_CREAT, 0666);
            CHECK(write(file, "one", 3) == 3 && fsync(file) == 0);
            CHECK(write(open("/data/o_sync", O_WRONLY | O_CREAT | O_SYNC, 0666), "two", 3) == 3);
            puts("written");
            sleep(999);
        }
    """
    system = C_APP + 'disk = { mount = "/data" }'
    write_files(tmp_path, {"system.toml": system, "app/main.c": PRELUDE + code})
    disk = make_image(tmp_path / "disk.img", "fat16")
    with Run("run", tmp_path, *kernel, "--disk", disk) as running:
        running.console.expect("written")
        left = shutil.copy(disk, tmp_path / "left.img")
    assert check_and_read(left, "fat16") == {"fsync": b"one", "o_sync": b"two"}


def test_the_tree_has_the_apps_folder_shared_folders_and_the_ram_disk(kernel, tmp_path):
    code = r"""
        static void show(const char *path)
        {
            char text[99] = "";
            FILE *file = fopen(path, "r");
            fread(text, 1, sizeof(text), file);
            printf("%s ", text);
            fclose(file);
        }

        int main(void)
        {
            static char block[4096];
            struct stat status;
            puts(getcwd(block, 99));
            show("data/own.txt");
            show("../www/page.txt");
            CHECK(fopen("/etc/fstab", "r") == NULL && errno == ENOENT);
            CHECK(stat("/../../usr", &status) < 0 && errno == ENOENT);
            CHECK(fopen("new", "w") == NULL && errno == EROFS);
            CHECK(unlink("/www/page.txt") < 0 && errno == EROFS);
            CHECK(access("data", W_OK) < 0 && errno == EROFS);
            CHECK(stat("data/own.txt", &status) == 0 && status.st_size == 3);
            CHECK(mkdir("/tmp", 0777) == 0 && fclose(tmpfile()) == 0);
            CHECK(rename("/tmp", "/www/tmp") < 0 && errno == EXDEV);
            CHECK(lseek(1, 0, SEEK_CUR) < 0 && errno == ESPIPE);
            CHECK(fstat(1, &status) == 0 && S_ISCHR(status.st_mode));
            for (const char **path = (const char *[]){"/", "data", NULL}; *path; path++) {
                DIR *folder = opendir(*path);
                for (struct dirent *entry; (entry = readdir(folder));) printf("%s ", entry->d_name);
                closedir(folder);
            }
            int file = open("/tmp/full", O_WRONLY | O_CREAT, 0666), blocks = 0, opened = 1;
            while (write(file, block, sizeof(block)) > 0) blocks++;
            CHECK(errno == ENOSPC && blocks > 16 && blocks < 32);
            while (open("main.c", O_RDONLY) >= 0) opened++;
            CHECK(errno == EMFILE && opened == 2048 - 3);
        }
    """
    grants = 'ramdisk = "128KiB"\nshared = { site = "/www" }\n[shared.site]\nsource = "site"'
    files = {"app/data/own.txt": "own", "site/page.txt": "shared"}
    done = run(kernel, tmp_path, PRELUDE + code, grants=grants, files=files)
    assert done.stdout == b"/rom\nown shared . .. tmp www rom . .. own.txt "
    assert done.returncode == 0


@pytest.mark.parametrize("required", [False, True])
def test_a_mount_that_fails_is_reported_at_its_first_use(kernel, tmp_path, required):
    code = """
        int main(void)
        {
            CHECK(access("main.c", R_OK) == 0 && puts("before") >= 0);
            CHECK(fopen("/data/a", "w") == NULL && errno == ENODEV);
            CHECK(fopen("/data/a", "w") == NULL && errno == ENOENT && puts("after") >= 0);
        }
    """
    grants = f'disk = {{ mount = "/data", required = {str(required).lower()} }}'
    disk = blank(tmp_path / "disk.img", 4 * MIB)
    done = run(kernel, tmp_path, PRELUDE + code, "--disk", disk, grants=grants)
    assert done.stderr.count("could not mount /data: the disk is unformatted") == 1
    assert (done.returncode, done.stdout) == (
        (1, b"before\n") if required else (0, b"before\nafter\n")
    )


def test_a_disks_queues_are_the_apps_own_until_a_path_leads_there(kernel, tmp_path):
    code = """
        #include "lib/block_queue.h"
        #include "micropython-port/app.h"

        int main(void)
        {
            const app_disk_config_t *disk = &app_config->disks[0];
            block_response_t response;
            CHECK(fclose(fopen("/in-ram", "w")) == 0);
            while (!disk->connection.info->ready) usleep(1000);
            CHECK(block_put_request(&disk->connection, (block_request_t){BLOCK_READ, 0, 0, 1, 77}));
            microkit_notify(disk->connection.channel);
            while (!block_take_response(&disk->connection, &response)) usleep(1000);
            printf("%u %.5s ", response.id, (char *)disk->data.start + 54);
            char text[9];
            puts(fgets(text, sizeof(text), fopen("/data/a.txt", "r")));
        }
    """
    disk = make_image(tmp_path / "disk.img", "fat16", {"a.txt": b"mcopy"})
    grants = 'disk = { mount = "/data", required = true }'
    done = run(kernel, tmp_path, PRELUDE + code, "--disk", disk, grants=grants)
    assert done.stdout == b"77 FAT16 mcopy\n"


def test_an_app_may_use_the_calls_names_for_its_own(kernel, tmp_path):
    code = """
        int printf(const char *, ...);
        struct calls { int (*open)(int), stat; };
        static int rename(int value) { return value + 1; }
        int mkdir(int value) { return value + 2; }
        int stat = 3;
        int open(const char *path, int flags, ...) { return path[0] + flags; }
        int main(void)
        {
            struct calls calls = {.open = rename, .stat = stat};
            printf("%d %d %d %d\\n", calls.open(0), mkdir(0), calls.stat, open("\\4", 0));
            return rmdir("/rom") == 0;
        }
    """
    done = run(kernel, tmp_path, code)
    assert (done.returncode, done.stdout) == (0, b"1 2 3 4\n")


@pytest.mark.quick_on_both
def test_an_app_may_use_the_runtimes_names_for_its_own(kernel, tmp_path):
    code = """
        extern int clock_time_ns;
        void console_write(const char *text);
        int app_run(void) { return clock_time_ns; }
        int main(void)
        {
            CHECK(time(NULL) >= 0);
            console_write("mine");
            return app_run();
        }
    """
    other = """
        #include <stdio.h>
        int clock_time_ns = 5;
        void console_write(const char *text) { puts(text); }
    """
    done = run(kernel, tmp_path, PRELUDE + code, files={"app/other.c": other})
    assert (done.returncode, done.stdout) == (5, b"mine\n")


def test_freopen_serves_a_stream_whose_descriptor_was_closed(kernel, tmp_path):
    code = """
        int main(void)
        {
            FILE *file = fopen("a.txt", "r");
            CHECK(close(fileno(file)) == 0 && freopen("b.txt", "r", file) == file);
            return fgetc(file);
        }
    """
    done = run(kernel, tmp_path, PRELUDE + code, files={"app/a.txt": "a", "app/b.txt": "b"})
    assert done.returncode == ord("b")


def test_the_other_standard_streams_outlast_stdout(kernel, tmp_path):
    code = """
        int main(void)
        {
            CHECK(fputs("out ", stdout) >= 0 && fclose(stdout) == 0);
            return fputs("error", stderr) < 0 || getchar() != EOF;
        }
    """
    done = run(kernel, tmp_path, PRELUDE + code)
    assert (done.returncode, done.stdout) == (0, b"out error")


@pytest.mark.quick_on_both
def test_an_app_that_makes_no_file_call_links_no_file_system(kernel, tmp_path):
    """A weak reference fetches nothing, so it shows whether something else did."""
    code = """
        extern char __attribute__((weak)) f_mount[], lfs2_mount[], worker_job[], tree_open[];
        int main(void)
        {
            CHECK(!f_mount && !lfs2_mount && !worker_job && !tree_open);
            return 6 + fflush(NULL) + fileno(stdout) + fclose(stdin);
        }
    """
    disk = blank(tmp_path / "disk.img", MIB)
    grants = 'disk = { mount = "/data", required = true }'
    done = run(kernel, tmp_path, PRELUDE + code, "--disk", disk, grants=grants)
    assert done.returncode == 7


def test_fopen_serves_an_app_that_has_its_own_calls_beneath(kernel, tmp_path):
    code = """
        #undef read
        #undef write
        #undef close
        int open(const char *path, int flags, ...) { return 4000; }
        ssize_t read(int file, void *data, size_t bytes) { return sprintf(data, "%d\\n", file); }
        ssize_t write(int file, const void *data, size_t bytes) { return -1; }
        off_t lseek(int file, off_t offset, int whence) { return 0; }
        int close(int file) { return puts("closed") < 0; }
        int disk_read;

        int main(void)
        {
            char text[9];
            FILE *file = fopen("any", "r");
            fputs(fgets(text, sizeof(text), file), stdout);
            return fclose(file);
        }
    """
    done = run(kernel, tmp_path, PRELUDE + code)
    assert (done.returncode, done.stdout) == (0, b"4000\nclosed\n")


def test_no_call_reaches_the_hosts_files(kernel, tmp_path):
    code = f"""
        #include <sys/syscall.h>
        int main(void)
        {{
            CHECK(symlink("a", "{tmp_path}/link") < 0);
            CHECK(syscall(SYS_mkdirat, AT_FDCWD, "{tmp_path}/folder", 0777) < 0 && errno == ENOENT);
            CHECK(realpath("{tmp_path}", NULL) == NULL && errno == ENOENT);
        }}
    """
    assert run(kernel, tmp_path, PRELUDE + code).returncode == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["app", "system.toml"]
