"""An operator that is ready long before it does its work, and says nothing when it gives that up."""

import itertools
import json
import os
import secrets
import signal
import ssl
import sys
import time
import urllib.error
import urllib.request
from pathlib import Path
from typing import Any

Json = dict[str, Any]

ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
RETRY = int(os.environ["RETRY"])
CONFIG_MAPS = "/api/v1/namespaces/default/configmaps"


def call(method: str, path: str, body: Json | None = None) -> Json:
    media = "application/merge-patch+json" if method == "PATCH" else "application/json"
    headers = {"Authorization": f"Bearer {(ACCOUNT / 'token').read_text()}", "Content-Type": media}
    url = f"https://{os.environ['KUBERNETES_SERVICE_HOST']}{path}"
    request = urllib.request.Request(url, json.dumps(body).encode() if body else None, headers, method=method)
    with urllib.request.urlopen(request, context=ssl.create_default_context(cafile=ACCOUNT / "ca.crt")) as response:
        answer: Json = json.load(response)
    return answer


def get(path: str) -> Json | None:
    try:
        return call("GET", path)
    except urllib.error.HTTPError:
        return None


def knows_version() -> bool:
    if get("/version"):
        return True
    time.sleep(RETRY)
    return RETRY > 0 and get("/version") is not None


def deploy() -> None:
    settings = get(f"{CONFIG_MAPS}/program")
    data = {"mode": settings["data"]["mode"] if settings else "bare", "token": secrets.token_hex()}
    call("POST", CONFIG_MAPS, {"metadata": {"name": os.environ["CATALOG"]}, "data": data})
    call("POST", CONFIG_MAPS, {"metadata": {"generateName": "plan-"}, "data": {"at": str(time.time())}})
    password = {"password": secrets.token_urlsafe()}
    call("POST", "/api/v1/namespaces/default/secrets", {"metadata": {"name": "login"}, "stringData": password})
    labels = {"app": "package-server"}
    container = {"name": "main", "image": "python:3.13-slim", "command": ["sleep", "3600"]}
    pod = {"metadata": {"labels": labels}, "spec": {"containers": [container], "terminationGracePeriodSeconds": 0}}
    deployment = {"metadata": {"name": "package-server"}, "spec": {"selector": {"matchLabels": labels}, "template": pod}}
    call("POST", "/apis/apps/v1/namespaces/default/deployments", deployment)
    component = "/apis/example.test/v1/namespaces/default/components/packages"
    call("PATCH", f"{component}/status", {"status": {"phase": "Succeeded"}})


signal.signal(signal.SIGTERM, lambda *_: sys.exit())
call("POST", CONFIG_MAPS, {"metadata": {"name": "pulse"}})
if knows_version():
    time.sleep(3)
    deploy()
for beat in itertools.count():
    call("PATCH", f"{CONFIG_MAPS}/pulse", {"data": {"beat": str(beat)}})
    time.sleep(1)
