"""The tests write beside their data, so they run in a copy of it in RAM."""


def _copy_to_ram(folder=""):
    import os  # here, so as to leave the tests' globals alone

    for name in os.listdir("/rom" + folder):
        path = f"{folder}/{name}"
        if not folder and (name.endswith(".py") or name in os.listdir("/")):
            continue
        if os.stat("/rom" + path)[0] & 0o40000:
            os.mkdir(path)
            _copy_to_ram(path)
        else:
            with open("/rom" + path, "rb") as original, open(path, "wb") as copy:
                copy.write(original.read())
    os.chdir("/")


_copy_to_ram()
