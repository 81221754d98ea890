"""An app in C has a whole C library, and is compiled as it would be anywhere else."""

import subprocess

import pytest

from tests.support.harness import Run, lionpy, write_files

SYSTEM = '[apps.a]\nsource = "."\nlanguage = "c"\n'

# It chooses its own standard, and has names of its own that headers it does not include would take.
ORDINARY = r"""
    #define _XOPEN_SOURCE 700
    #include <complex.h>
    #include <fnmatch.h>
    #include <iconv.h>
    #include <locale.h>
    #include <math.h>
    #include <regex.h>
    #include <search.h>
    #include <setjmp.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <string.h>
    #include <time.h>
    #include <wchar.h>

    static int socket = 1, poll = 2;
    static struct { int read, close; } counts = {3, 4};
    static jmp_buf back;

    static int compare(const void *one, const void *other) { return strcmp(one, other); }
    __attribute__((constructor(102))) static void second(void) { puts("second"); }
    __attribute__((constructor(101))) static void first(void) { puts("first"); }
    __attribute__((destructor)) static void last(void) { puts("last"); }

    int main(void)
    {
        char text[64], *in = "caf\xe9", *out = text;
        size_t in_bytes = 5, out_bytes = sizeof(text);
        iconv(iconv_open("UTF-8", "ISO-8859-1"), &in, &in_bytes, &out, &out_bytes);
        setlocale(LC_CTYPE, "C.UTF-8");
        printf("%s has %zu letters\n", text, mbstowcs(NULL, text, 0));

        regex_t pattern;
        regmatch_t found[2];
        regcomp(&pattern, "([0-9]+)x", REG_EXTENDED);
        regexec(&pattern, "ab 123x", 2, found, 0);
        printf("%d %d %d\n", (int)found[1].rm_so, (int)found[1].rm_eo, fnmatch("*.c", "a.c", 0));

        void *tree = NULL;
        tsearch("key", &tree, compare);
        printf("%s %d\n", *(char **)tfind("key", &tree, compare), socket + poll + counts.close);
        printf("%.15g %.3Lf %a %.3f\n", exp(1), 1.0L / 3, 0.1, cimag(csqrt(-4)));

        time_t moment = 1782907200;
        strftime(text, sizeof(text), "%F %T %Z", localtime(&moment));
        printf("%s %s\n", text, getenv("GREETING"));
        if (setjmp(back) == 0) longjmp(back, 1);
        return 3;
    }
"""


@pytest.mark.quick_on_both
def test_an_ordinary_program_does_as_on_linux(kernel, tmp_path):
    variables = {"TZ": "CET-1CEST,M3.5.0,M10.5.0/3", "GREETING": "good day"}
    table = "".join(f'env.{name} = "{value}"\n' for name, value in variables.items())
    app = write_files(tmp_path / "app", {"system.toml": SYSTEM + table, "main.c": ORDINARY})
    subprocess.run(["gcc", app / "main.c", "-lm", "-o", tmp_path / "native"], check=True)
    linux = subprocess.run(tmp_path / "native", env=variables, capture_output=True)
    done = lionpy("run", app, *kernel)
    assert (done.returncode, done.stdout) == (linux.returncode, linux.stdout)
    assert "warning" not in done.stderr


def test_a_prompt_shows_before_its_answer_is_read(kernel, tmp_path):
    code = """
        #include <stdio.h>
        int main(void) { printf("name? "); printf("%c\\n", getchar()); }
    """
    write_files(tmp_path, {"system.toml": SYSTEM + "console = true", "main.c": code})
    with Run("run", tmp_path, *kernel) as run:
        run.console.expect(r"name\? ")
        run.type("x")
        run.console.expect("x\n")


@pytest.mark.long
def test_an_app_written_for_the_first_c_library_does_as_it_did(kernel, tmp_path):
    code = r"""
        #include <ctype.h>
        #include <stdio.h>
        #include <sys/ioctl.h>
        static struct sockaddr_in local = {AF_INET, htons(7), {htonl(INADDR_LOOPBACK)}};
        int main(void)
        {
            char key[1000];
            printf("%d %d\n", ntohs(local.sin_port), getentropy(key, sizeof(key)));
            for (int waiting = 0; waiting < 3; usleep(1000)) ioctl(0, FIONREAD, &waiting);
            while (poll(&(struct pollfd){0, POLLIN}, 1, 0) > 0) putchar(toupper(getchar()));
            puts(".");
        }
    """
    write_files(tmp_path, {"system.toml": SYSTEM + "console = true", "main.c": code})
    with Run("run", tmp_path, *kernel) as run:
        run.console.expect("7 0\n")
        run.type("abc")
        run.console.expect(r"ABC\.")


@pytest.mark.long
def test_an_older_app_still_has_the_runtimes_headers(kernel, tmp_path):
    code = """
        #include <sys/queue.h>
        struct item { int value; SLIST_ENTRY(item) link; } item = {7};
        SLIST_HEAD(, item) items;
        int main(void)
        {
            SLIST_INSERT_HEAD(&items, &item, link);
        #ifndef __linux__
            write(1, itoa(255, (char[9]){0}, 16), 2);
        #endif
            return SLIST_FIRST(&items)->value;
        }
    """
    done = lionpy("run", write_files(tmp_path, {"system.toml": SYSTEM, "main.c": code}), *kernel)
    assert (done.returncode, done.stdout) == (7, b"ff" if kernel[1] == "sel4" else b"")


@pytest.mark.long
def test_a_failed_assertion_is_a_failure_with_its_text(kernel, tmp_path):
    code = "#include <assert.h>\nint main(int count, char **words) { assert(count == 9); }"
    write_files(tmp_path, {"system.toml": SYSTEM, "main.c": code})
    done = lionpy("run", tmp_path, *kernel)
    assert b"Assertion failed: count == 9 (main.c: main: 2)" in done.stdout
    assert "the program aborted" in done.stderr
    assert done.returncode != 0


@pytest.mark.long
@pytest.mark.only_kernel("sel4")  # The hosted kernel's malloc is the host's.
def test_malloc_and_mmap_share_the_heap(kernel, tmp_path):
    code = """
        #include <stdio.h>
        #include <stdlib.h>
        #include <string.h>
        #include <sys/mman.h>
        #define MIB (1 << 20)
        static char *map(size_t bytes)
        {
            return mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        }
        int main(void)
        {
            char *mapped = memset(map(3 * MIB), 1, 3 * MIB), *volatile taken = malloc(2 * MIB);
            printf("%d ", taken == NULL);
            munmap(mapped, 3 * MIB);
            taken = malloc(2 * MIB);
            printf("%d %d ", taken != NULL, map(3 * MIB) == MAP_FAILED);
            printf("%d\\n", map(MIB) != MAP_FAILED);
        }
    """
    write_files(tmp_path, {"system.toml": SYSTEM + 'heap = "4MiB"', "main.c": code})
    done = lionpy("run", tmp_path, *kernel)
    assert done.stdout == b"1 1 1 1\n"
    assert done.stderr.count("you may need to raise `heap`") == 1
