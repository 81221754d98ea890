"""The private network that all load stays in."""

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from lionpy.places import program
from lionpy.run.children import child

_INSIDE = "LIONPY_BENCH_NAMESPACE"


def _ip(*words: str) -> None:
    subprocess.run([program("ip", "/usr/sbin/ip", package="iproute2"), *words], check=True)


def is_in_namespace() -> bool:
    return _INSIDE in os.environ


def enter_namespace() -> None:
    """Start this command again in a network of its own, where nothing can be downloaded."""
    if not is_in_namespace():
        unshare = [program("unshare", package="util-linux"), "--map-root-user", "--net"]
        command = [*unshare, sys.executable, *sys.orig_argv[1:]]
        os.execve(command[0], command, os.environ | {_INSIDE: "1"})
    _ip("link", "set", "lo", "up")
    Path("/proc/sys/net/ipv4/ip_local_port_range").write_text("10000 65000")


@contextlib.contextmanager
def tap(name: str, subnet: str) -> Iterator[None]:
    """This end is `subnet`.1, and DHCP gives out `subnet`.2."""
    _ip("tuntap", "add", name, "mode", "tap")
    try:
        _ip("address", "add", f"{subnet}.1/24", "dev", name)
        _ip("link", "set", name, "addrgenmode", "none", "up")
        command = [program("dnsmasq", "/usr/sbin/dnsmasq", package="dnsmasq-base"), "--no-daemon"]
        command += ["--conf-file=", "--port=0", "--leasefile-ro", "--no-ping", "--bind-interfaces"]
        command += [f"--interface={name}", "--except-interface=lo"]
        command += [f"--dhcp-range={subnet}.2,{subnet}.2"]
        with child(command, signal.SIGKILL, stderr=subprocess.DEVNULL):
            yield
    finally:
        _ip("link", "delete", name)
