"""What each program needs: calls to the API server, and a port that makes its pod Ready."""

import json
import os
import signal
import socket
import ssl
import sys
import urllib.request
from http.client import HTTPResponse
from pathlib import Path
from typing import Any, NoReturn

Json = dict[str, Any]

FIXED = os.environ["FIXED"] == "true"
ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
CORE = f"/api/v1/namespaces/{(ACCOUNT / 'namespace').read_text()}"

signal.signal(signal.SIGTERM, lambda *_: sys.exit())


def request(method: str, path: str, body: Json | None = None) -> HTTPResponse:
    headers = {"Authorization": f"Bearer {(ACCOUNT / 'token').read_text()}", "Content-Type": "application/json"}
    url = f"https://{os.environ['KUBERNETES_SERVICE_HOST']}{path}"
    asked = urllib.request.Request(url, json.dumps(body).encode() if body else None, headers, method=method)
    trust = ssl.create_default_context(cafile=ACCOUNT / "ca.crt")
    response: HTTPResponse = urllib.request.urlopen(asked, context=trust)
    return response


def call(method: str, path: str, body: Json | None = None) -> Json:
    with request(method, path, body) as response:
        answer: Json = json.load(response)
    return answer


def be_ready() -> NoReturn:
    with socket.create_server(("", 8443)) as server:
        while True:
            server.accept()[0].close()
