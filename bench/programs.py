"""The Python that the guests run. Both sides get the same text, with PORT set above it."""

GREETING = b"Hello from the benchmark\n"

MICRODOT = f"""
from microdot import Microdot

app = Microdot()

@app.get("/")
async def index(request):
    return {GREETING.decode()!r}

"""
APP_RUN = "app.run(port=PORT)\n"
LIONS_HTTP = "import lions.http\nlions.http.serve(app, port=PORT)\n"

TCP_ECHO = """
import asyncio

async def echo(reader, writer):
    try:
        while data := await reader.read(2048):
            writer.write(data)
            await writer.drain()
    except OSError:
        pass
    await writer.wait_closed()

async def main():
    server = await asyncio.start_server(echo, "0.0.0.0", PORT)
    await server.wait_closed()

asyncio.run(main())
"""

# Ends a program that is driven from its console.
EVALUATOR = """
import sys
print("=waiting")
while True:
    print("=" + str(eval(sys.stdin.readline().strip())))
"""

FILES = """
import sys

PATHS = [f"/disk/small/a page {number}.html" for number in range(1000)]

def read_small(buffer=bytearray(2048)):
    total = 0
    for path in PATHS:
        with open(path, "rb") as file:
            count = file.readinto(buffer)
        total += count + buffer[0] + buffer[count - 1]
    return total

def read_large(buffer=bytearray(65536)):
    total = 0
    with open("/disk/large", "rb") as file:
        while count := file.readinto(buffer):
            total += count + buffer[0] + buffer[count - 1]
    return total

def empty_cache():
    if sys.platform == "linux":  # lionpy's cache is smaller than the large file.
        with open("/proc/sys/vm/drop_caches", "w") as control:
            control.write("1")
"""

# CPython runs this too, for the right answers. The sizes are those for 1 GHz and 1 MB.
PERF_BENCH_SET_UP = """
def set_up(module):
    size = max(key for key in module.bm_params if key[0] <= 1000 and key[1] <= 1000)
    return module.bm_setup(module.bm_params[size])
"""
PERF_BENCH = f"""
import gc, sys, time, vfs
{PERF_BENCH_SET_UP}
def load(name, path=list(sys.path)):
    global work, result
    try:  # Two of the benchmarks mount one place, and import one name from it.
        vfs.umount("/__remote")
    except (OSError, AttributeError):  # Their file system has no umount(), but is taken away.
        pass
    sys.modules.pop("__injected", None)
    sys.path.clear()
    sys.path.extend(path)
    work, result = set_up(__import__(name))
    gc.collect()

def run_us():
    started = time.ticks_us()
    work()
    return time.ticks_diff(time.ticks_us(), started)
"""
