"""A small operator (`operate`) and its hook (`create-default`), on the standard library alone."""

import json
import os
import signal
import socket
import ssl
import sys
import threading
import urllib.error
import urllib.request
from datetime import UTC, datetime, timedelta
from http.client import HTTPException
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]

ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
NAMESPACE = (ACCOUNT / "namespace").read_text()
TRUST = ssl.create_default_context(cafile=ACCOUNT / "ca.crt")
WIDGETS = f"/apis/example.test/v1/namespaces/{NAMESPACE}/widgets"
LEASES = f"/apis/coordination.k8s.io/v1/namespaces/{NAMESPACE}/leases"
LEASE_SECONDS = 10
POD = socket.gethostname()

stopping = threading.Event()


def call(method: str, path: str, body: Json | None = None) -> Json:
    request = urllib.request.Request(
        f"https://{os.environ['KUBERNETES_SERVICE_HOST']}{path}",
        method=method,
        data=json.dumps(body).encode() if body else None,
        headers={
            "Authorization": f"Bearer {(ACCOUNT / 'token').read_text()}",
            "Content-Type": "application/apply-patch+yaml" if method == "PATCH" else "application/json",
        },
    )
    with urllib.request.urlopen(request, context=TRUST, timeout=5) as response:
        answer: Json = json.load(response)
    return answer


def apply_widget(name: str, fields: Json, subresource: str = "") -> None:
    body = {"apiVersion": "example.test/v1", "kind": "Widget", "metadata": {"name": name}, **fields}
    call("PATCH", f"{WIDGETS}/{name}{subresource}?fieldManager=widgets&force=true", body)


def pass_lease_to(holder: str) -> bool:
    """Write the Lease, unless another pod holds it. Of two pods that try at once, one gets a conflict."""
    now = datetime.now(UTC)
    try:
        lease = call("GET", f"{LEASES}/widgets")
    except urllib.error.HTTPError as error:
        if error.code != 404:
            raise
        lease = call("POST", LEASES, {"metadata": {"name": "widgets"}, "spec": {}})
    held = lease["spec"]
    if held.get("holderIdentity") not in (None, "", POD):
        expires = datetime.fromisoformat(held["renewTime"]) + timedelta(seconds=LEASE_SECONDS)
        if now < expires:
            return False
    renewed = now.isoformat(timespec="microseconds")
    lease["spec"] = {"holderIdentity": holder, "leaseDurationSeconds": LEASE_SECONDS, "renewTime": renewed}
    call("PUT", f"{LEASES}/widgets", lease)
    return True


def reconcile() -> None:
    status = {"operatorVersion": os.environ["VERSION"], "conditions": [{"type": "Ready", "status": "True"}]}
    for widget in call("GET", WIDGETS)["items"]:
        if widget.get("status") != status:
            apply_widget(widget["metadata"]["name"], {"status": status}, "/status")
            print(f"reconciled {widget['metadata']['name']}")


class Handler(BaseHTTPRequestHandler):
    """The webhook and the aggregated API. It tells only its version, so it does not ask who is calling."""

    def do_POST(self) -> None:
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = review.pop("request")
        response = {"uid": request["uid"], "allowed": request["object"]["spec"]["size"] >= 1}
        if not response["allowed"]:
            response["status"] = {"message": "size must be at least 1"}
        self.answer(200, {**review, "response": response})

    def do_GET(self) -> None:
        group = "info.example.test/v1"
        releases = {"name": "releases", "singularName": "release", "kind": "Release", "verbs": ["get"]}
        pages: dict[str, Json] = {
            "/ready": {},
            f"/apis/{group}": {
                "apiVersion": "v1",
                "kind": "APIResourceList",
                "groupVersion": group,
                "resources": [releases],
            },
            f"/apis/{group}/releases/current": {
                "apiVersion": group,
                "kind": "Release",
                "version": os.environ["VERSION"],
            },
        }
        page = pages.get(self.path.partition("?")[0])
        self.answer(404 if page is None else 200, page or {})

    def answer(self, status: int, body: Json) -> None:
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        """The probe alone would write a line a second."""


def serve() -> None:
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("/tls/tls.crt", "/tls/tls.key")
    server = ThreadingHTTPServer(("", 8443), Handler)
    # Each handshake happens in its request's thread, so that a silent client holds up no other.
    server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    threading.Thread(target=server.serve_forever, daemon=True).start()


def operate() -> None:
    serve()
    while not stopping.is_set():
        try:
            if pass_lease_to(POD):
                reconcile()
        except (OSError, HTTPException) as error:
            print(f"will try again: {error}")
        stopping.wait(1)
    try:
        pass_lease_to("")
    except (OSError, HTTPException) as error:
        print(f"leaving the Lease to expire: {error}")


def create_default() -> None:
    while not stopping.is_set():
        try:
            apply_widget("default", {"spec": {"size": 1}})
            return
        except (OSError, HTTPException) as error:
            print(f"will try again: {error}")
        stopping.wait(1)
    sys.exit("stopped before the default Widget was created")


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    {"operate": operate, "create-default": create_default}[sys.argv[1]]()
