"""The everyday part of CPython's logging: loggers, levels, filters, handlers and formats.

logging.basicConfig(level=logging.INFO)
logging.getLogger("pump").info("running at %d rpm", 900)
"""

import _thread
import io
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

NOTSET = 0
DEBUG = 10
INFO = 20
WARNING = WARN = 30
ERROR = 40
CRITICAL = FATAL = 50
BASIC_FORMAT = "%(levelname)s:%(name)s:%(message)s"

_level_names = dict(zip(range(0, 60, 10), "NOTSET DEBUG INFO WARNING ERROR CRITICAL".split()))
_disabled_level = -1
_configuring = _thread.RLock()


def addLevelName(level: int, name: str) -> None:
    _level_names[level] = name


def getLevelNamesMapping() -> dict[str, int]:
    return {"WARN": WARN, "FATAL": FATAL} | {name: level for level, name in _level_names.items()}


def getLevelName(level: "Any") -> "Any":
    """The name of a level, or the level of a name."""
    return _level_names.get(level) or getLevelNamesMapping().get(level, f"Level {level}")


def _level_number(level: int | str) -> int:
    if isinstance(level, int):
        return level
    number = getLevelNamesMapping().get(level)
    if number is None:
        raise ValueError(f"unknown level: {level!r}")
    return number


def disable(level: int | str = CRITICAL) -> None:
    global _disabled_level
    _disabled_level = _level_number(level)


def _print_exception(error: BaseException, file: "Any") -> None:
    sys.print_exception(error, file)  # type: ignore[attr-defined]


def _exception_of(exc_info: "Any") -> BaseException | None:
    if isinstance(exc_info, BaseException):
        return exc_info
    if isinstance(exc_info, tuple):
        return _exception_of(exc_info[1])
    return sys.exc_info()[1] if exc_info else None


def _caller(stacklevel: int) -> "Any":
    frame: Any = sys._getframe()
    while frame.f_back and (frame.f_globals is globals() or (stacklevel := stacklevel - 1) > 0):
        frame = frame.f_back
    return frame


def _thread_name() -> str:
    """Only a program that has imported `threading` has names for its threads."""
    threading: Any = sys.modules.get("threading")
    if hasattr(threading, "_main_thread"):
        return str(threading.current_thread().name)
    ident = _thread.get_ident()
    is_main = ident == _thread._get_main_thread_ident()  # type: ignore[attr-defined]
    return "MainThread" if is_main else f"Thread-{ident}"


class LogRecord:
    def __init__(
        self, name: str, level: int, msg: object, args: "Any", error: BaseException | None
    ) -> None:
        self.name = name
        self.levelno = level
        self.levelname = getLevelName(level)
        self.msg = msg
        self.args = args[0] if len(args) == 1 and isinstance(args[0], dict) and args[0] else args
        self.exc_info = None if error is None else (type(error), error, error.__traceback__)
        self.stack_info: str | None = None
        self.thread = _thread.get_ident()
        self.threadName = _thread_name()
        now_ms = time.time_ns() // 1_000_000
        self.created = now_ms / 1000
        self.msecs = now_ms % 1000

    def _set_origin(self, frame: "Any") -> None:
        self.pathname, self.funcName = frame.f_code.co_filename, frame.f_code.co_name
        self.filename = self.pathname.rpartition("/")[2]
        self.module = self.filename.rsplit(".", 1)[0]
        self.lineno = frame.f_lineno

    def getMessage(self) -> str:
        return str(self.msg) % self.args if self.args else str(self.msg)


class Formatter:
    _style = "%"

    def __init__(
        self, fmt: str | None = None, datefmt: str | None = None, style: str = "%"
    ) -> None:
        if style not in ("%", "{"):
            raise ValueError("style must be '%' or '{'")
        self.fmt = fmt or ("%(message)s" if style == "%" else "{message}")
        self.datefmt = datefmt
        self._style = style

    def formatTime(self, record: LogRecord, datefmt: str | None = None) -> str:
        from datetime import datetime

        from _struct_time import has_zone

        moment = datetime.fromtimestamp(int(record.created))
        if datefmt and has_zone():  # for %z and %Z
            moment = moment.astimezone()
        return moment.strftime(datefmt) if datefmt else f"{moment},{record.msecs:03}"

    def formatException(self, exc_info: "Any") -> str:
        traceback = io.StringIO()
        _print_exception(exc_info[1], traceback)
        return traceback.getvalue().rstrip()

    def format(self, record: "Any") -> str:
        record.message = record.getMessage()
        if "%(asctime)" in self.fmt or "{asctime" in self.fmt:
            record.asctime = self.formatTime(record, self.datefmt)
        fields = record.__dict__
        text: str = self.fmt % fields if self._style == "%" else self.fmt.format_map(fields)
        if record.exc_info:
            text += "\n" + self.formatException(record.exc_info)
        return f"{text}\n{record.stack_info}" if record.stack_info else text


class Filter:
    def __init__(self, name: str = "") -> None:
        self.name = name

    def filter(self, record: LogRecord) -> bool:
        return not self.name or (record.name + ".").startswith(self.name + ".")


class Filterer:
    filters: "Any" = ()

    def addFilter(self, filter: object) -> None:
        if filter not in self.filters:
            self.filters = [*self.filters, filter]

    def removeFilter(self, filter: object) -> None:
        self.filters = [each for each in self.filters if each != filter]

    def filter(self, record: LogRecord) -> "Any":
        """False if a filter drops the record. A filter may also give another in its place."""
        for each in self.filters:
            verdict = getattr(each, "filter", each)(record)
            if not verdict:
                return False
            record = verdict if isinstance(verdict, LogRecord) else record
        return record


class Handler(Filterer):
    lock = _thread.RLock()  # for a subclass that does not call __init__

    def __init__(self, level: int | str = NOTSET) -> None:
        self.level = _level_number(level)
        self.formatter: Formatter | None = None
        self.createLock()

    def createLock(self) -> None:
        self.lock = _thread.RLock()

    def acquire(self) -> None:
        self.lock.acquire()

    def release(self) -> None:
        self.lock.release()

    def setLevel(self, level: int | str) -> None:
        self.level = _level_number(level)

    def setFormatter(self, formatter: Formatter) -> None:
        self.formatter = formatter

    def format(self, record: LogRecord) -> str:
        return (self.formatter or Formatter()).format(record)

    def handle(self, record: LogRecord) -> None:
        try:
            if kept := self.filter(record):
                with self.lock:
                    self.emit(kept if isinstance(kept, LogRecord) else record)
        except Exception as failure:  # A bad format or a full disk must not stop the program.
            print("--- Logging error ---", file=sys.stderr)
            _print_exception(failure, sys.stderr)

    def emit(self, record: LogRecord) -> None:
        raise NotImplementedError("a handler must define emit")

    def flush(self) -> None:
        pass

    def close(self) -> None:
        pass


class NullHandler(Handler):
    def emit(self, record: LogRecord) -> None:
        pass


class StreamHandler(Handler):
    def __init__(self, stream: "Any" = None) -> None:
        super().__init__()
        self.stream = sys.stderr if stream is None else stream
        self.terminator = "\n"

    def emit(self, record: LogRecord) -> None:
        self.stream.write(self.format(record) + self.terminator)

    def flush(self) -> None:
        if self.stream is not None:
            self.stream.flush()


class FileHandler(StreamHandler):
    def __init__(
        self,
        filename: "Any",
        mode: str = "a",
        encoding: str | None = None,
        delay: bool = False,
        errors: str | None = None,
    ) -> None:
        import os.path

        super().__init__()
        self.baseFilename: str = os.path.abspath(filename)
        if self.baseFilename.startswith("/rom/"):  # Only a relative path can be written there.
            self.baseFilename = os.path.join(".", filename)
        self.mode, self.encoding, self.delay, self.errors = mode, encoding, delay, errors
        self.stream = None if delay else self._open()
        self._is_mid_line = self._is_closed = False

    def _open(self) -> "Any":
        import os.path

        stream = open(self.baseFilename, self.mode, encoding=self.encoding, errors=self.errors)  # noqa: SIM115
        self.baseFilename = os.path.realpath(self.baseFilename)  # so that no chdir moves the log
        return stream

    def _opened(self) -> "Any":
        if self.stream is None:
            self.stream = self._open()
        return self.stream

    def _close_stream(self) -> None:
        stream, self.stream = self.stream, None
        if stream is not None:
            stream.close()

    def emit(self, record: LogRecord) -> None:
        if self._is_closed and self.mode == "w":  # To open it again would empty it.
            return
        text = self.terminator * self._is_mid_line + self.format(record) + self.terminator
        start = self._opened().tell()
        try:
            self.stream.write(text)
        except OSError:  # A full FAT takes the part that fits, which the next record must not join.
            self._is_mid_line |= self.stream.tell() > start
            raise
        self._is_mid_line = False
        self.stream.flush()  # A board is switched off, not shut down.

    def close(self) -> None:
        self._is_closed = True
        self._close_stream()


class Logger(Filterer):
    disabled = False

    def __init__(self, name: str, level: int | str = NOTSET) -> None:
        self.name = name
        self.level = _level_number(level)
        self.parent: Logger | None = None
        self.propagate = True
        self.handlers: list[Handler] = []

    def setLevel(self, level: int | str) -> None:
        self.level = _level_number(level)

    def getEffectiveLevel(self) -> int:
        return self.level or (self.parent.getEffectiveLevel() if self.parent else NOTSET)

    def isEnabledFor(self, level: int) -> bool:
        return level >= self.getEffectiveLevel() and level > _disabled_level and not self.disabled

    def getChild(self, suffix: str) -> "Logger":
        return getLogger(suffix if self is root else f"{self.name}.{suffix}")

    def addHandler(self, handler: Handler) -> None:
        if handler not in self.handlers:
            self.handlers.append(handler)

    def removeHandler(self, handler: Handler) -> None:
        if handler in self.handlers:
            self.handlers.remove(handler)

    def hasHandlers(self) -> bool:
        return bool(self._reachable_handlers())

    def _reachable_handlers(self) -> list[Handler]:
        inherited = self.parent._reachable_handlers() if self.parent and self.propagate else []
        return self.handlers + inherited

    def log(
        self,
        level: int,
        msg: object,
        *args: object,
        exc_info: object = None,
        extra: dict[str, object] | None = None,
        stack_info: bool = False,
        stacklevel: int = 1,
    ) -> None:
        if not self.isEnabledFor(level):
            return
        record = LogRecord(self.name, level, msg, args, _exception_of(exc_info))
        record._set_origin(frame := _caller(stacklevel))
        if stack_info:
            from traceback import format_stack

            lines = "".join(format_stack(frame)).rstrip()
            record.stack_info = f"Stack (most recent call last):\n{lines}"
        for name, value in (extra or {}).items():
            setattr(record, name, value)
        self.handle(record)

    def handle(self, record: LogRecord) -> None:
        if not (kept := self.filter(record)):
            return
        record = kept if isinstance(kept, LogRecord) else record
        for handler in self._reachable_handlers() or [lastResort]:
            if record.levelno >= handler.level:
                handler.handle(record)

    def debug(self, msg: object, *args: object, **options: "Any") -> None:
        self.log(DEBUG, msg, *args, **options)

    def info(self, msg: object, *args: object, **options: "Any") -> None:
        self.log(INFO, msg, *args, **options)

    def warning(self, msg: object, *args: object, **options: "Any") -> None:
        self.log(WARNING, msg, *args, **options)

    def error(self, msg: object, *args: object, **options: "Any") -> None:
        self.log(ERROR, msg, *args, **options)

    def critical(self, msg: object, *args: object, **options: "Any") -> None:
        self.log(CRITICAL, msg, *args, **options)

    def exception(
        self, msg: object, *args: object, exc_info: object = True, **options: "Any"
    ) -> None:
        self.log(ERROR, msg, *args, exc_info=exc_info, **options)


root = Logger("root", WARNING)
lastResort = StreamHandler()
lastResort.setLevel(WARNING)
_loggers = {"": root, "root": root}


def getLogger(name: str | None = None) -> Logger:
    name = name or ""
    if name not in _loggers:
        logger = Logger(name)
        logger.parent = getLogger(name.rpartition(".")[0])
        _loggers.setdefault(name, logger)  # Another thread may have been quicker.
    return _loggers[name]


def basicConfig(
    *,
    level: int | str | None = None,
    format: str | None = None,
    style: str = "%",
    datefmt: str | None = None,
    stream: object = None,
    filename: str | None = None,
    filemode: str = "a",
    encoding: str | None = None,
    handlers: list[Handler] | None = None,
    force: bool = False,
) -> None:
    """Set the root logger up, unless it already has a handler and `force` is false."""
    with _configuring:
        while force and root.handlers:
            root.handlers.pop().close()
        if root.handlers:
            return
        if handlers is None:
            handlers = [
                FileHandler(filename, filemode, encoding) if filename else StreamHandler(stream)
            ]
        if format is None:
            format = BASIC_FORMAT if style == "%" else "{levelname}:{name}:{message}"
        for handler in handlers:
            handler.setFormatter(handler.formatter or Formatter(format, datefmt, style))
            root.addHandler(handler)
        if level is not None:
            root.setLevel(level)


def shutdown() -> None:
    for logger in _loggers.values():
        while logger.handlers:
            logger.handlers.pop().close()


def _on_root(method: "Any") -> "Any":
    def call(*args: object, **options: object) -> None:
        basicConfig()
        method(*args, **options)

    return call


log = _on_root(root.log)
debug = _on_root(root.debug)
info = _on_root(root.info)
warning = _on_root(root.warning)
error = _on_root(root.error)
critical = _on_root(root.critical)
exception = _on_root(root.exception)
