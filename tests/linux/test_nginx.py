"""Debian's nginx, with curl and wrk."""

import re
import subprocess
import sys

import pytest

from tests.support.certificates import NAME, make_certificates
from tests.support.harness import PATIENCE_S, Stream, curl, lionpy
from tests.support.linux_boards import boot, output_of, project
from tests.support.linux_images import linux_table
from tests.support.local_servers import reply, web_server
from tests.support.seeds import seeded
from tests.support.skips import missing

pytestmark = [pytest.mark.long, pytest.mark.only_kernel("sel4")]

CONFIGURATION = """
daemon off;
master_process off;
error_log stderr;
events {}
http {
    include mime.types;
    access_log off;
    sendfile on;
    server {
        root /rom/site;
        %s
    }
}
"""
SERVER = """
listen 80;
listen 443 ssl;
http2 on;
ssl_certificate /rom/good.pem;
ssl_certificate_key /rom/good.key;
gzip on;
location /logged { access_log /dev/stdout; return 204; }
location /proxied { proxy_pass %s; }
location /uploads { root /var/lib/nginx; dav_methods PUT; create_full_put_path on; }
"""
PAGE = b"<p>A page from nginx.</p>\n" * 40


def nginx_project(folder, server, files, network=True):
    table = linux_table("web", packages=["nginx"], command=["nginx"], source="web", network=network)
    files = files | {"etc/nginx/nginx.conf": CONFIGURATION % server, "site/index.html": PAGE}
    return project(folder, table, files={f"web/{name}": each for name, each in files.items()})


@pytest.fixture(scope="module")
def nginx(kernel, tmp_path_factory):
    keys = make_certificates(tmp_path_factory.mktemp("keys"))
    files = {name: (keys / name).read_bytes() for name in ("good.pem", "good.key")}
    files["site/large.bin"] = seeded("large").randbytes(3_000_000)
    with web_server() as upstream:
        folder = nginx_project(tmp_path_factory.mktemp("nginx"), SERVER % upstream.url, files)
        with boot(folder, kernel, ports=[80, 443]) as run:
            run.site = f"http://127.0.0.1:{run.port()}"
            run.large, run.root, run.upstream = files["site/large.bin"], keys / "root.pem", upstream
            yield run


def test_files_are_served_whole_in_ranges_and_compressed(nginx):
    assert curl(nginx.site) == PAGE
    assert curl(f"{nginx.site}/large.bin") == nginx.large
    assert curl("--range", "70000-199999", f"{nginx.site}/large.bin") == nginx.large[70000:200000]
    answer = curl("--compressed", "--include", nginx.site)
    assert b"Content-Encoding: gzip" in answer and answer.endswith(PAGE)
    assert curl("--head", f"{nginx.site}/absent").startswith(b"HTTP/1.1 404")


@pytest.mark.parametrize("version", ["--http1.1", "--http2"])
def test_tls(nginx, version):
    route = ["--connect-to", f"::127.0.0.1:{nginx.port(443)}", "--cacert", nginx.root]
    answer = curl(version, "--include", *route, f"https://{NAME}/large.bin")
    assert answer.startswith(f"HTTP/{version[6:]} 200".encode()) and answer.endswith(nginx.large)


def test_an_upload_goes_by_way_of_a_temporary_file(nginx, tmp_path):
    (tmp_path / "upload").write_bytes(sent := nginx.large[:500_000])
    curl("--fail", "--upload-file", tmp_path / "upload", f"{nginx.site}/uploads/new/file")
    assert curl(f"{nginx.site}/uploads/new/file") == sent


def test_it_is_a_proxy(nginx):
    nginx.upstream.replies["/proxied"] = reply(nginx.large)
    assert curl(f"{nginx.site}/proxied") == nginx.large


def test_its_log_reaches_the_console(nginx):
    curl("--user-agent", "a test", f"{nginx.site}/logged")
    nginx.console.find(r'10\.0\.2\.2 - - \[[^]]+\] "GET /logged HTTP/1.1" 204 0 "-" "a test"')


def test_every_request_of_a_crowd_is_answered(nginx):
    report = output_of("wrk", "-t1", "-c32", "-d2s", "--timeout", "60s", nginx.site).decode()
    assert int(re.search(r"(\d+) requests in", report)[1]) > 0
    assert "errors" not in report and "Non-2xx" not in report


# It knows one name, of IPv4, and is also the web server that has that name.
NAMED_HOST = """
import http.server, socket, threading
web = http.server.HTTPServer(("10.9.0.1", 80), http.server.SimpleHTTPRequestHandler)
threading.Thread(target=web.serve_forever).start()
names = socket.socket(type=socket.SOCK_DGRAM)
names.bind(("10.9.0.1", 53))
print("ready", flush=True)
while True:
    query, asker = names.recvfrom(512)
    is_known = query[12:] == b"\\x08upstream\\x04test\\0\\0\\1\\0\\1"
    record = b"\\xc0\\x0c\\0\\1\\0\\1\\0\\0\\0\\x3c\\0\\4" + socket.inet_aton("10.9.0.1")
    head = query[:2] + b"\\x85\\x80\\0\\1\\0" + bytes([is_known, 0, 0, 0, 0])
    names.sendto(head + query[12:] + record * is_known, asker)
"""


def test_it_serves_ipv6_and_glibc_looks_its_upstream_up(kernel, tmp_path, namespace):
    add = ["ip", "address", "add", "fe80::1/64", "dev", "tap0", "nodad"]
    if subprocess.run([*namespace, *add]).returncode != 0:
        missing("this host has no IPv6")
    server = """
        listen [::]:80;
        location /peer { return 200 $remote_addr; }
        location /named { proxy_pass http://upstream.test; }
    """
    network = {"ip": "10.9.0.2/24", "dns": "10.9.0.1", "mac": "02:00:00:00:00:01"}
    folder = nginx_project(tmp_path / "project", server, {}, network)
    # The namespace reaches no mirror.
    assert lionpy("build", folder, *kernel, "--out", tmp_path / "out").returncode == 0
    (tmp_path / "named").write_text("from the host with that name")
    command = [*namespace, sys.executable, "-c", NAMED_HOST]
    tap = ["--netdev", "tap,ifname=tap0,script=no,downscript=no"]
    patient = ["--retry", PATIENCE_S, "--retry-delay", 1, "--retry-all-errors"]
    site = "http://[fe80::ff:fe00:1%25tap0]"
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as host:
        try:
            Stream(host.stdout.fileno()).expect("ready")
            with boot(folder, kernel, *tap, prefix=namespace):
                assert curl(*patient, f"{site}/peer", prefix=namespace).startswith(b"fe80::")
                assert curl(f"{site}/named", prefix=namespace) == b"from the host with that name"
        finally:
            host.kill()
