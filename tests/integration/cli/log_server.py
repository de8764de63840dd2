"""Serves logs as a kubelet does, for nodes that have none. It prints its port, and ends when its input closes."""

import ssl
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlparse


class Logs(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        url = urlparse(self.path)
        pod = url.path.split("/")[3]
        lines = [f"{pod} says {number}\n" for number in range(1, 21)] + ["\x1b[31mred\r\n"]
        tail = int(parse_qs(url.query).get("tailLines", [str(len(lines))])[0])
        self.send_response(200)
        self.end_headers()
        self.wfile.write("".join(lines[len(lines) - tail :]).encode())

    def log_message(self, *_: object) -> None:
        pass


context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(sys.argv[1], sys.argv[2])
server = ThreadingHTTPServer(("127.0.0.1", 0), Logs)
server.socket = context.wrap_socket(server.socket, server_side=True)
threading.Thread(target=server.serve_forever, daemon=True).start()
print(server.server_port, flush=True)
sys.stdin.read()
