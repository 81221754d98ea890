"""How a system differs under `--watch`."""

import json
from dataclasses import replace

from lionpy.system.model import App, System
from lionpy.system.targets import is_site
from lionpy.system.update_checks import without_updates


def _never_stale(app: App) -> App:
    """Unless --max-age says otherwise, browsers ask again each time."""
    if not is_site(app):
        return app
    given = app.files["options.json"]
    assert isinstance(given, bytes)
    options = json.loads(given)
    options["max_age"] = options.get("max_age") or 0
    return replace(app, files={**app.files, "options.json": json.dumps(options).encode()})


def watched(system: System) -> System:
    system = without_updates(system)
    return replace(system, apps=list(map(_never_stale, system.apps)))
