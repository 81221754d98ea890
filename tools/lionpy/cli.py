"""The command line."""

import argparse
import contextlib
import gc
import os
import pkgutil
import shlex
import signal
import sys
from pathlib import Path
from typing import NoReturn

from lionpy.classes import blaming_own_classes, find_classes, project_of
from lionpy.commands.arguments import argument
from lionpy.commands.deploy.options import add_deploy_options, add_keygen_options
from lionpy.commands.disk_options import add_disk_actions
from lionpy.commands.operate import options as operate
from lionpy.commands.publish.options import add_publish_options
from lionpy.commands.serve.options import add_serve_options
from lionpy.messages import UserError, emit, say
from lionpy.places import anchor_environment
from lionpy.streams import BROKEN_PIPE_STATUS, has_lost_reader, last_flush, replace_closed_streams
from lionpy.system.values import parse_forward

ERROR_STATUS = 2  # apart from the 1 of a script that raised
SYSTEM_ADDER, RUN_ADDER = "add_system_options", "add_run_options"  # in a class's options.py
STARTERS = ["site", "api", "sensor"]  # folders of starters/


def _build_options() -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(add_help=False)
    add = options.add_argument
    add("--kernel", choices=["sel4", "hosted"], help="default: sel4 if there is an SDK")
    add("--board", metavar="NAME", help="default: the system file's, or qemu_virt_aarch64")
    add("--sanitize", action="store_true", help="use the hosted kernel under ASan and UBSan")
    return options


def _add_class_options(parser: argparse.ArgumentParser, adder: str, project: Path | None) -> None:
    for each in find_classes(project).values():
        contents = each.contents("options")
        if contents and not contents.keys() & {SYSTEM_ADDER, RUN_ADDER}:
            fix = f"define {SYSTEM_ADDER}(parser) or {RUN_ADDER}(parser)"
            raise each.refusal("adds no options", fix, "options")
        if callable(add := contents.get(adder)):
            add(parser)


def _system_options(project: Path | None) -> argparse.ArgumentParser:
    """Those that change what is built."""
    options = argparse.ArgumentParser(add_help=False, parents=[_build_options()])
    _add_class_options(options, SYSTEM_ADDER, project)
    return options


def _panel_options() -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(add_help=False)
    options.add_argument("--pid", type=int, help="of the board's lionpy, if several are running")
    return options


def _run_options(
    project: Path | None, *parents: argparse.ArgumentParser
) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(add_help=False, parents=parents)
    add = options.add_argument
    add(
        "--forward",
        type=argument(parse_forward),
        action="append",
        default=[],
        metavar="[ADDRESS:]HOST:GUEST[/udp]",
        help="lead a port of this machine to the app; a HOST of 0 takes any free one",
    )
    add("--console", choices=["stdio", "pty"], default="stdio", help="a pty suits mpremote")
    add("--profile", type=Path, metavar="FILE", help="count instructions by PD and function")
    add("--gdb", action="store_true", help="print a command that debugs the board with gdb")
    add("--qemu", type=shlex.split, action="extend", default=[], metavar="ARGS", help="for QEMU")
    _add_class_options(options, RUN_ADDER, project)
    return options


class _Version(argparse.Action):
    def __call__(self, *_: object, **__: object) -> NoReturn:
        from importlib.metadata import version  # slow to import

        with contextlib.suppress(OSError):  # as argparse does for --help
            print(f"lionpy {version('lionpy')}")
        raise SystemExit(0)


def make_parser(project: Path | None = None) -> argparse.ArgumentParser:
    """With the options of the classes of device in `project` too."""
    system_options = _system_options(project)
    run_options = _run_options(project, system_options)
    parser = argparse.ArgumentParser(prog="lionpy", description="MicroPython apps on seL4.")
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(
        name: str, does: str, *parents: argparse.ArgumentParser, module: str = "general"
    ) -> argparse.ArgumentParser:
        """The function `name` of `module` does it. That is imported only when it is called."""
        added = commands.add_parser(name, help=does, description=does, parents=parents)
        added.set_defaults(function=f"lionpy.commands.{module}:{name}")
        return added

    new = command("new", "start a project that runs at once and has a test", module="starters")
    new.add_argument("folder", type=Path, metavar="NAME", help="a folder that is absent or empty")
    new.add_argument("--starter", choices=STARTERS, default="site", help="default: site")

    target = "a script, or a folder with a system.toml, a main.py or an index.html"
    run = command("run", "boot a board and run a script or a system", run_options)
    run.add_argument("target", type=Path, metavar="TARGET", help=target)
    run.add_argument("--card", metavar="IMAGE", help="have U-Boot boot this card of that system")

    command("repl", "boot a board to the Python prompt", run_options).set_defaults(watch=False)

    serve = command("serve", "serve a folder, an NFS export or a disk from a board", run_options)
    add_serve_options(serve)
    for each in (run, serve):
        each.add_argument("--watch", action="store_true", help="put each saved file on the board")

    build = command("build", "write a system's image and description", system_options)
    build.add_argument("target", type=Path, metavar="TARGET", help=target)
    build.add_argument("--out", type=Path, required=True, metavar="DIR")
    for each in (run, build):
        each.add_argument("--trace", action="store_true", help="print C and Linux apps' calls")
    add = build.add_argument
    add("--format", choices=["image", "card"], default="image", help="a card boots by itself")
    add("--boot-key", type=Path, metavar="FILE", help="default: the one that `lionpy keygen` kept")
    add("--key", type=Path, metavar="FILE", help="as given to keygen; the boot key is FILE.boot")

    lock = command("lock", "move a system's packages to Debian's current versions", module="lock")
    lock.add_argument("target", type=Path, metavar="FOLDER", help="with a system.toml")
    lock.add_argument("--board", metavar="NAME", help="default: the system file's")

    add_keygen_options(
        command(
            "keygen",
            "make a key for updates, and turn them on in a system",
            module="deploy.commands",
        )
    )
    add_deploy_options(
        command(
            "deploy",
            "update the apps of running boards, over the network",
            module="deploy.commands",
        )
    )

    add_publish_options(
        command(
            "publish",
            "write updates to a folder, for boards to pull from any HTTPS server",
            module="publish.commands",
        )
    )

    operate.add_status_options(
        command("status", "list what running boards run, and since when", module="operate.status")
    )
    operate.add_logs_options(command("logs", "follow boards' journals", module="operate.logs"))
    operate.add_shell_options(
        command("shell", "use the REPL of an app on a running board", module="operate.shell")
    )
    operate.add_trust_options(
        command("trust", "list or set the keys of boards", module="operate.known_boards")
    )

    change = command("set", "change a running board's sensors, pins or link", _panel_options())
    change.add_argument("inputs", nargs="+", metavar="NAME=VALUE", help="tmp105=25, GPIO1_IO05=1")
    get = command("get", "print the level of a running board's pin", _panel_options())
    get.add_argument("name", metavar="NAME")
    screenshot = command("screenshot", "save a running board's screen", _panel_options())
    screenshot.add_argument("file", type=Path, metavar="FILE.png")

    graph = command("graph", "show who can reach what, and what is trusted")
    graph.add_argument("target", type=Path, metavar="TARGET", help=target)
    graph.add_argument("--board", metavar="NAME", help="default: the system file's")
    graph.add_argument("--out", type=Path, metavar="FILE", help="draw it: .svg, .png, .pdf or .dot")

    add_disk_actions(command("disk", "make, read or edit a disk image"), _build_options())

    sdk = command("sdk", "install the Microkit SDK, which holds seL4, in the cache")
    sdk.add_argument("--from", dest="source", metavar="FILE_OR_URL", help="default: its release")
    sdk.add_argument("--sha256", metavar="HASH", help="refuse an archive with any other hash")

    command("doctor", "check that this machine has what lionpy needs", module="doctor")
    schema = command("schema", "print the JSON Schema of system.toml", module="editors")
    own = "a project, for the keys of its own classes of device; default: the current folder"
    schema.add_argument("project", type=Path, nargs="?", default=".", metavar="FOLDER", help=own)
    command("stubs", "print where the types of the board's modules are", module="editors")
    completion = command("completion", "print a shell's code for completion", module="editors")
    completion.add_argument("shell", choices=["bash", "zsh", "fish"])
    return parser


def _join_qemu_values(arguments: list[str]) -> list[str]:
    """argparse would take the -S of `--qemu -S` for an option of ours."""
    words = iter(arguments)
    return [f"--qemu={next(words, '')}" if word == "--qemu" else word for word in words]


def _stop(number: int, _: object) -> NoReturn:
    """Unwinds, so that all is cleaned up. A second signal must not cut that short."""
    for each in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(each, signal.SIG_IGN)
    raise SystemExit(128 + number)


def _project(arguments: list[str]) -> Path | None:
    """The folder whose classes of device may add options, which are not known yet."""
    if arguments[:1] == ["repl"]:
        return Path()
    if arguments[:1] not in (["run"], ["build"]):
        return None
    known = _run_options(None, _system_options(None))
    for name in ("--out", "--card", "--key", "--boot-key"):
        known.add_argument(name)
    known.allow_abbrev = known.exit_on_error = False
    with contextlib.suppress(argparse.ArgumentError):  # The real parser will say what is wrong.
        # Beside the target, these hold the values of the project's options, which may be files.
        for word in filter(os.path.exists, known.parse_known_args(arguments[1:])[1]):
            project = project_of(Path(word))
            if any(each.is_own for each in find_classes(project).values()):
                return project
    return None


def parse_arguments(arguments: list[str]) -> argparse.Namespace:
    arguments = _join_qemu_values(arguments)
    with blaming_own_classes():
        parser = make_parser(_project(arguments))
        options, rest = parser.parse_known_args(arguments)
    # argparse ends a list at the first option, as in `deploy FOLDER --image HOST`.
    if "boards" in options and not any(word.startswith("-") for word in rest):
        options.boards = [*options.boards, *rest]
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    return options


def build_arguments(arguments: list[str]) -> list[str]:
    """From those of `run`, the arguments of a `build` that compiles the same."""
    arguments = _join_qemu_values(arguments)
    only_for_run = _run_options(_project(arguments))
    only_for_run.add_argument("--watch", action="store_true")
    only_for_run.add_argument("--card")
    return ["build", *only_for_run.parse_known_args(arguments[1:])[1]]


def _run_command() -> int:
    try:
        options = parse_arguments(sys.argv[1:])
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as by nohup
                signal.signal(number, _stop)
        anchor_environment()
        with blaming_own_classes():
            return int(pkgutil.resolve_name(options.function)(options))
    except UserError as error:
        from lionpy.system.problems import SystemFileError  # slow to import

        if isinstance(error, SystemFileError):
            emit(str(error))
        else:
            say(f"error: {error}")
    except OSError as error:
        if isinstance(error, BrokenPipeError) and has_lost_reader(sys.stdout):
            return BROKEN_PIPE_STATUS
        say(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
    return ERROR_STATUS


def main() -> int:
    gc.set_threshold(100_000)  # What a start allocates is nearly all kept.
    if "_ARGCOMPLETE" in os.environ:  # A shell asks what may come next.
        import argcomplete

        argcomplete.autocomplete(make_parser(), always_complete_options=False)
    replace_closed_streams()
    try:
        status = _run_command()
    except SystemExit as leaving:  # as after --help, whose text is still in the buffer
        status = int(leaving.code or 0)
    if (error := last_flush(sys.stdout)) and status == 0:
        status = BROKEN_PIPE_STATUS if isinstance(error, BrokenPipeError) else ERROR_STATUS
        if status == ERROR_STATUS:
            say(f"error: standard output: {error.strerror}")
    last_flush(sys.stderr)
    return status
