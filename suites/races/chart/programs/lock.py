"""A server that holds a lock while it runs, and gives it up when it is asked to stop."""

import atexit
import socket
import sys
from urllib.error import HTTPError

from pod import CORE, FIXED, be_ready, call

LOCK = f"{CORE}/configmaps/lock"


def exists(path: str) -> bool:
    try:
        call("GET", path)
    except HTTPError as error:
        if error.code == 404:
            return False
        raise
    return True


if exists(LOCK):
    holder = call("GET", LOCK)["data"]["holder"]
    if not FIXED or exists(f"{CORE}/pods/{holder}"):
        sys.exit(f"FATAL could not acquire the lock: it is held by {holder}")
    call("DELETE", LOCK)
call("POST", f"{CORE}/configmaps", {"metadata": {"name": "lock"}, "data": {"holder": socket.gethostname()}})
atexit.register(call, "DELETE", LOCK)
be_ready()
