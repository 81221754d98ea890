"""nfs-ganesha on loopback."""

import os
import signal
import subprocess

from tests.support.harness import Stream
from tests.support.skips import missing

CONFIGURATION = """
NFS_CORE_PARAM {{
    NFS_Port = 2049; MNT_Port = 20048; Protocols = 3, 4;
    Enable_NLM = false; Enable_RQUOTA = false; Enable_UDP = false; mount_path_pseudo = true;
}}
NFSV4 {{ Graceless = true; Only_Numeric_Owners = true; RecoveryRoot = {work}; }}
NFS_KRB5 {{ Active_krb5 = false; }}
MDCACHE {{ Dir_Chunk = 0; }}
EXPORT {{
    Export_Id = 1; Path = {export}; Pseudo = /export; Access_Type = RW; SecType = sys;
    Squash = No_Root_Squash; Attr_Expiration_Time = 0; FSAL {{ Name = VFS; }}
}}
"""


class Server:
    """In a network and mount namespace of its own, with a portmapper that nobody else sees."""

    def __init__(self, work):
        if os.geteuid() != 0:
            missing("nfs-ganesha must run as root")
        self.export = work / "export"
        self.export.mkdir(mode=0o777)
        self.export.chmod(0o777)
        self._work = work
        (work / "ganesha.conf").write_text(CONFIGURATION.format(work=work, export=self.export))
        set_up = "mount -t tmpfs none /run && mkdir /run/rpcbind && ip link set lo up && echo up"
        self._portmapper = subprocess.Popen(
            ["unshare", "-nm", "sh", "-c", f"{set_up} && exec rpcbind -f"], stdout=subprocess.PIPE
        )
        assert self._portmapper.stdout.readline()
        self.prefix = ["nsenter", "-t", str(self._portmapper.pid), "-n", "-m"]
        subprocess.run(
            [*self.prefix, "sh", "-c", "until rpcinfo -p; do :; done"], capture_output=True
        )
        try:
            self.start()
        except BaseException:
            self.close()
            raise

    def start(self):
        command = ["ganesha.nfsd", "-F", "-L", "STDERR", "-f", self._work / "ganesha.conf"]
        self._process = subprocess.Popen(
            [*self.prefix, *command, "-p", self._work / "pid"], stderr=subprocess.PIPE
        )
        Stream(self._process.stderr.fileno()).expect("NFS SERVER INITIALIZED")

    def kill(self):
        self._process.kill()
        self._process.communicate()

    def freeze(self, frozen):
        self._process.send_signal(signal.SIGSTOP if frozen else signal.SIGCONT)

    def close(self):
        self.kill()
        self._portmapper.kill()
        self._portmapper.communicate()
