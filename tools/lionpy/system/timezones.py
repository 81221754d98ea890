"""The key `timezones`. build/zones.py checks its names, since that needs the database."""


def parse_timezones(value: object) -> bool | list[str]:
    if isinstance(value, bool):
        return value
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return value
    raise ValueError("is not a list of time zones", 'write ["Europe/Paris"], or true for all')
