"""An operator that asks for the cluster's version as it starts. Any other error crashes it, which heals it."""

import time
from urllib.error import HTTPError

from pod import CORE, FIXED, be_ready, call

call("GET", f"{CORE}/configmaps")
for _ in range(60 if FIXED else 1):
    try:
        version = call("GET", "/version")["gitVersion"]
    except HTTPError as error:
        print(f"ERROR failed to get the server version: GET /version: {error}")
        time.sleep(1)
    else:
        call("POST", f"{CORE}/configmaps", {"metadata": {"name": "dashboard"}, "data": {"cluster": version}})
        break
be_ready()
