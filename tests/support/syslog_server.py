"""rsyslogd on loopback, with a configuration of its own. It touches none of the host's logs."""

import json
import shutil
import subprocess

from tests.support.harness import PATIENCE_S, Stream
from tests.support.local_servers import unused_port
from tests.support.skips import missing

FIELDS = {
    "version": "protocol-version",
    "severity": "syslogseverity-text",
    "host": "hostname",
    "app": "app-name",
    "boot": "procid",
    "kind": "msgid",
    "text": "msg",
}
CONFIGURATION = """
global(workDirectory="{folder}" parser.escapeControlCharactersOnReceive="off")
module(load="im{transport}")
input(type="im{transport}" address="127.0.0.1" port="{port}" ruleset="board")
template(name="json" type="list" option.jsonf="on") {{
  {fields}
  property(outname="time" name="timereported" dateFormat="unixtimestamp" format="jsonf")
}}
ruleset(name="board") {{ action(type="omfile" file="/dev/stdout" template="json") }}
"""


class Rsyslog:
    """`transport` is "udp" or "tcp". It keeps its port when it is stopped and started again."""

    def __init__(self, folder, transport):
        self.port = unused_port()
        self._folder = folder
        self._process = None
        fields = "\n  ".join(
            f'property(outname="{name}" name="{own}" format="jsonf")'
            for name, own in FIELDS.items()
        )
        (folder / "rsyslog.conf").write_text(
            CONFIGURATION.format(folder=folder, transport=transport, port=self.port, fields=fields)
        )

    def start(self):
        if not (program := shutil.which("rsyslogd") or shutil.which("/usr/sbin/rsyslogd")):
            missing("there is no rsyslogd")
        command = [program, "-n", "-iNONE", "-f", self._folder / "rsyslog.conf"]
        self._process = subprocess.Popen(command, stdout=subprocess.PIPE)
        self.log = Stream(self._process.stdout.fileno())
        return self

    def stop(self, *_):
        if self._process:
            self._process.terminate()
            self._process.wait(PATIENCE_S)
            self._process.stdout.close()

    def __enter__(self):
        return self

    __exit__ = stop

    def once_it_has(self, *starts):
        """All the messages since its start, once there is one that begins with each of these."""
        for start in starts:
            self.log.find(rf'"text": ?"{start}[^\n]*\n')
        return [json.loads(line) for line in bytes(self.log.data).split(b"\n")[:-1]]
