"""Usage: package-index.py HOSTS CERTIFICATE COMMAND...

For ExamplesTest, in a new network namespace. Serves one package under two names while the command runs, and writes a
hosts file with those names and the certificate for them.
"""

import http.server
import io
import pathlib
import socket
import socketserver
import ssl
import subprocess
import sys
import threading
import zipfile

ADDRESS = "203.0.113.1"
NAMES = ["packages.example.org", "other.example.org"]
WHEEL = "greeting-1-py3-none-any.whl"


def wheel():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("greeting.py", "print('hello from the index')\n")
        archive.writestr("greeting-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: greeting\nVersion: 1\n")
        archive.writestr("greeting-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr("greeting-1.dist-info/RECORD", "")
    return content.getvalue()


PAGES = {"/simple/greeting/": f'<!DOCTYPE html><a href="/{WHEEL}">{WHEEL}</a>'.encode(), "/" + WHEEL: wheel()}


class Index(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        body = PAGES.get(self.path, b"")
        self.send_response(200 if body else 404)
        self.send_header("Content-Type", "text/html" if self.path.endswith("/") else "application/zip")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


hosts, certificate, *command = sys.argv[1:]
if [name for _, name in socket.if_nameindex()] != ["lo"]:
    sys.exit("this needs a network namespace of its own")
subprocess.run(["ip", "-batch", "-"], input=f"link set lo up\naddress add {ADDRESS} dev lo\n", text=True, check=True)
pathlib.Path(hosts).write_text(" ".join([ADDRESS, *NAMES]) + "\n")
subprocess.run(
    "openssl req -config /dev/null -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=index".split()
    + ["-addext", "subjectAltName=" + ",".join("DNS:" + name for name in NAMES), "-keyout", "key", "-out", certificate],
    capture_output=True,
    check=True,
)
tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain(certificate, "key")
server = socketserver.TCPServer((ADDRESS, 443), Index)
server.socket = tls.wrap_socket(server.socket, server_side=True)
threading.Thread(target=server.serve_forever, daemon=True).start()
# An ordinary user had capabilities only for the above.
sys.exit(subprocess.run(["setpriv", "--inh-caps=-all", "--ambient-caps=-all", *command], check=False).returncode)
