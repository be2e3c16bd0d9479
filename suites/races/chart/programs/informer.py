"""A controller that keeps one worker, and learns what exists from an informer's cache."""

import json
import threading
import time
from urllib.error import HTTPError

from pod import CORE, FIXED, be_ready, call, request

WORKERS = f"{CORE}/configmaps?labelSelector=role%3Dworker"
RESYNC_SECONDS = 2

listed = call("GET", WORKERS)
cache = {worker["metadata"]["name"] for worker in listed["items"]}
events = request("GET", f"{WORKERS}&watch=true&resourceVersion={listed['metadata']['resourceVersion']}")


def follow() -> None:
    for event in map(json.loads, events):
        (cache.discard if event["type"] == "DELETED" else cache.add)(event["object"]["metadata"]["name"])


def reconcile() -> None:
    if cache:
        return
    name = {"name": "worker"} if FIXED else {"generateName": "worker-"}
    try:
        made = call("POST", f"{CORE}/configmaps", {"metadata": {**name, "labels": {"role": "worker"}}})
        print(f"created {made['metadata']['name']}")
    except HTTPError as error:
        if error.code != 409:
            raise


threading.Thread(target=follow, daemon=True).start()
reconcile()
time.sleep(RESYNC_SECONDS)
reconcile()
be_ready()
