"""token_registry.py PORT: fronts the registry on that loopback port as hosted ones are fronted.

It asks for a bearer token, gives one for a password, and redirects blobs to another origin, which takes no
credentials. It prints its own port, then a line for each token and each blob that it serves. The repository
`endless` has blobs that come a byte a second, and `overloaded` answers 429.
"""

import base64
import sys
import threading
import time
import urllib.error
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKEN = "let-me-pull"
LOGIN = "Basic " + base64.b64encode(b"robot:open-sesame").decode()
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Storage(BaseHTTPRequestHandler):
    def answer(self, status: int, headers: dict[str, str], body: bytes = b"") -> None:
        self.send_response(status)
        for name, value in {"Content-Length": str(len(body)), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def relay(self) -> None:
        accept = {"Accept": ", ".join(self.headers.get_all("Accept", ["*/*"]))}
        request = urllib.request.Request(f"http://127.0.0.1:{sys.argv[1]}{self.path}", headers=accept)
        try:
            with OPENER.open(request) as response:
                kept = {name: response.headers[name] for name in ("Content-Type", "Docker-Content-Digest")}
                self.answer(200, kept, response.read())
        except urllib.error.HTTPError as error:
            self.answer(error.code, {})

    def do_GET(self) -> None:
        if "Authorization" in self.headers:
            self.answer(400, {})
        elif self.path.startswith("/v2/endless/"):
            self.answer(200, {"Content-Length": "600"})
            for _ in range(600):
                self.wfile.write(b" ")
                time.sleep(1)
        else:
            print("blob", flush=True)
            self.relay()

    def do_HEAD(self) -> None:
        self.do_GET()

    def do_POST(self) -> None:
        self.answer(404, {})


class Front(Storage):
    def do_GET(self) -> None:
        given = self.headers["Authorization"]
        if self.path.startswith("/token") and given == LOGIN:
            print("token", flush=True)
            self.answer(200, {"Content-Type": "application/json"}, f'{{"token": "{TOKEN}"}}'.encode())
        elif given != f"Bearer {TOKEN}":
            self.answer(401, {"WWW-Authenticate": f'Bearer realm="http://localhost:{front.server_port}/token",service="test"'})
        elif self.path.startswith("/v2/overloaded/"):
            self.answer(429, {})
        elif "/blobs/" in self.path:
            self.answer(307, {"Location": f"http://127.0.0.1:{storage.server_port}{self.path}"})
        else:
            self.relay()


front: ThreadingHTTPServer = ThreadingHTTPServer(("127.0.0.1", 0), Front)
storage: ThreadingHTTPServer = ThreadingHTTPServer(("127.0.0.1", 0), Storage)
print(front.server_port, flush=True)
threading.Thread(target=storage.serve_forever, daemon=True).start()
front.serve_forever()
