"""The tests write beside their data, so they run in a copy of it in RAM."""

import os


def _copy(path):
    if os.stat("/rom" + path)[0] & 0o40000:
        os.mkdir(path)
        for name in os.listdir("/rom" + path):
            _copy(f"{path}/{name}")
    else:
        with open("/rom" + path, "rb") as original, open(path, "wb") as copy:
            copy.write(original.read())


for _name in os.listdir("/rom"):
    if not _name.endswith(".py") and _name not in os.listdir("/"):
        _copy("/" + _name)
os.chdir("/")
del os, _copy, _name
