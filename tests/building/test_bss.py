"""Zeroed variables take no room in the image, and are all there when the program runs."""

import pytest

from tests.support.harness import lionpy, write_files

SYSTEM = '[apps.big]\nsource = "."\nlanguage = "c"\nconsole = true'
PROGRAM = """
    #include <stdio.h>
    static volatile unsigned char bytes[%d << 20];

    int main(void)
    {
        unsigned sum = 0;
        for (unsigned at = 0; at < sizeof(bytes); at += 1024) {
            sum += ++bytes[at];
        }
        printf("%%u\\n", sum);
        return 0;
    }
"""


def app(folder, mebibytes):
    return write_files(folder, {"system.toml": SYSTEM, "main.c": PROGRAM % mebibytes})


def test_more_than_one_region_holds(kernel, tmp_path):
    done = lionpy("run", app(tmp_path, 3), *kernel)
    assert (done.returncode, int(done.stdout)) == (0, 3072)


@pytest.mark.long
@pytest.mark.only_kernel("sel4")  # The hosted one has no image.
def test_the_image_does_not_grow_with_them(kernel, tmp_path):
    sizes = []
    for mebibytes in (0, 1):
        out = tmp_path / f"out{mebibytes}"
        source = app(tmp_path / str(mebibytes), mebibytes)
        assert lionpy("build", source, "--out", out, *kernel).returncode == 0
        sizes.append((out / "loader.img").stat().st_size)
    assert sizes[1] - sizes[0] < 2**18
