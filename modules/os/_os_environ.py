"""The environment. It starts from `env` and `env_file` of the system file, and is not shared."""

import _lions_fs
import _lions_settings

environ: dict[str, str] = dict(
    each.split("=", 1) for each in _lions_fs.environment().split("\0") if each
)
if _path := _lions_settings.env_file():
    from _settings_file import read

    environ.update(read(_path, is_expected=True))


def _checked(text: object) -> str:
    if not isinstance(text, str):
        raise TypeError(f"str expected, not {type(text).__name__}")
    return text


def getenv(key: str, default: object = None) -> object:
    return environ.get(_checked(key), default)


def putenv(name: str, value: str) -> None:
    if not _checked(name) or "=" in name:
        raise ValueError("illegal environment variable name")
    environ[name] = _checked(value)


def unsetenv(name: str) -> None:
    environ.pop(_checked(name), None)
