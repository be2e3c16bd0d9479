"""Gives each Ledger a password, a plan, an entry in a public directory, and a server. $FLAW plants one mistake."""

import contextlib
import json
import os
import secrets
import signal
import ssl
import sys
import threading
import time
import urllib.request
from http.client import HTTPResponse
from pathlib import Path
from typing import Any
from urllib.error import HTTPError

Json = dict[str, Any]

FLAW, VERSION = os.environ["FLAW"], os.environ["VERSION"]
ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
TLS = ssl.create_default_context(cafile=ACCOUNT / "ca.crt")
DIRECTORY = "/api/v1/namespaces/kube-public/configmaps"
FINALIZER = "example.test/directory"

# What this process has finished with, and the uids of the ledgers whose plans its watch has shown.
done: set[str] = set()
planned: set[str] = set()


def send(method: str, path: str, body: Json | None = None) -> HTTPResponse:
    media = "application/merge-patch+json" if method == "PATCH" else "application/json"
    headers = {"Authorization": f"Bearer {(ACCOUNT / 'token').read_text()}", "Content-Type": media}
    url = f"https://{os.environ['KUBERNETES_SERVICE_HOST']}{path}"
    request = urllib.request.Request(url, json.dumps(body).encode() if body else None, headers, method=method)
    response: HTTPResponse = urllib.request.urlopen(request, context=TLS)
    return response


def call(method: str, path: str, body: Json | None = None) -> Json:
    """Empty if there is no such object."""
    try:
        answer: Json = json.load(send(method, path, body))
    except HTTPError as error:
        if error.code != 404:
            raise
        return {}
    return answer


class Ledger:
    def __init__(self, resource: Json) -> None:
        self.resource = resource
        self.name, self.uid = resource["metadata"]["name"], resource["metadata"]["uid"]
        self.namespace = f"namespaces/{resource['metadata']['namespace']}"
        self.status: Json = resource.get("status", {})

    def reconcile(self) -> None:
        metadata = self.resource["metadata"]
        if "deletionTimestamp" in metadata:
            self.clean_up()
        elif FINALIZER not in metadata.get("finalizers", []):
            metadata["finalizers"] = [FINALIZER]
            self.store()
        elif not self.is_thought_done():
            self.bring_about()

    def is_thought_done(self) -> bool:
        by_memory = FLAW in ("remembers-names", "drops-conflict") and self.name in done
        return by_memory or (FLAW == "drops-error" and self.status.get("phase") == "Ready")

    def bring_about(self) -> None:
        if self.give_password() or FLAW != "trusts-first-write":
            self.give_plan()
            dropped = [HTTPError] if FLAW == "drops-error" else []
            with contextlib.suppress(*dropped):
                self.ensure(DIRECTORY, {"metadata": {"name": f"{self.name}-entry"}})
            self.give_server()
        done.add(self.name)
        if self.status.get("phase") != "Ready" or FLAW == "rewrites-status":
            self.resource["status"] = {"phase": "Ready", "since": time.time()}
            self.store("/status")

    def give_password(self) -> bool:
        path, password = f"/api/v1/{self.namespace}/secrets", {"stringData": {"password": secrets.token_urlsafe()}}
        is_new = self.ensure(path, {"metadata": self.owned("login"), **password})
        if not is_new and FLAW == "new-password" and self.name not in done:
            call("PATCH", f"{path}/{self.name}-login", password)
        return is_new

    def give_plan(self) -> None:
        path = f"/api/v1/{self.namespace}/configmaps"
        if FLAW == "trusts-cache":
            has_plan = self.uid in planned
        elif FLAW == "trusts-status":
            has_plan = bool(self.status)
        else:
            has_plan = bool(call("GET", f"{path}?labelSelector=plan-of={self.uid}")["items"])
        if not has_plan:
            metadata = {**self.owned("plan"), "name": "", "generateName": f"{self.name}-plan-"}
            metadata["labels"] = {"plan-of": self.uid}
            call("POST", path, {"metadata": metadata, "data": {"made": time.ctime()}})

    def give_server(self) -> None:
        path, labels = f"/apis/apps/v1/{self.namespace}/deployments", {"ledger": self.name}
        container = {"name": "main", "image": self.resource["spec"]["image"], "command": ["sleep", "3600"]}
        pod = {"metadata": {"labels": labels}, "spec": {"containers": [container], "terminationGracePeriodSeconds": 0}}
        metadata = {**self.owned("server"), "labels": {"version": VERSION}}
        server = call("GET", f"{path}/{self.name}-server")
        if not server:
            call("POST", path, {"metadata": metadata, "spec": {"selector": {"matchLabels": labels}, "template": pod}})
        elif server["metadata"]["labels"]["version"] != VERSION:
            method = "DELETE" if FLAW == "replaces-on-upgrade" else "PATCH"
            call(method, f"{path}/{self.name}-server", {"metadata": {"labels": metadata["labels"]}})

    def clean_up(self) -> None:
        self.resource["metadata"]["finalizers"] = []
        if FLAW == "lets-go-first":
            self.store()
        if FLAW != "leaves-entry":
            call("DELETE", f"{DIRECTORY}/{self.name}-entry")
        if FLAW not in ("keeps-finalizer", "lets-go-first"):
            self.store()

    def owned(self, suffix: str) -> Json:
        owner = {"apiVersion": "example.test/v1", "kind": "Ledger", "name": self.name, "uid": self.uid}
        return {"name": f"{self.name}-{suffix}", "ownerReferences": [{**owner, "controller": True}]}

    @staticmethod
    def ensure(path: str, child: Json) -> bool:
        """Whether it had to be made."""
        return not call("GET", f"{path}/{child['metadata']['name']}") and bool(call("POST", path, child))

    def store(self, part: str = "") -> None:
        call("PUT", f"/apis/example.test/v1/{self.namespace}/ledgers/{self.name}{part}", self.resource)


def watch_plans() -> None:
    while True:
        with contextlib.suppress(OSError):
            for line in send("GET", "/api/v1/configmaps?watch=true&labelSelector=plan-of"):
                planned.add(json.loads(line)["object"]["metadata"]["labels"]["plan-of"])
        time.sleep(0.2)


signal.signal(signal.SIGTERM, lambda *_: sys.exit())
threading.Thread(target=watch_plans, daemon=True).start()
while True:
    time.sleep(0.5)
    try:
        for listed in call("GET", "/apis/example.test/v1/ledgers").get("items", []):
            Ledger(listed).reconcile()
    except OSError as failure:
        print(failure)
