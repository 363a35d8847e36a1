"""The container's health check. The server opens its port only after its warm-up."""

import http.client
import os
import sys

base = os.environ.get("STREAMLIT_SERVER_BASE_URL_PATH", "").strip("/")
server = http.client.HTTPConnection("127.0.0.1", int(os.environ["STREAMLIT_SERVER_PORT"]), 4)
try:
    server.request("GET", f"/{base}/_stcore/health" if base else "/_stcore/health")
    sys.exit(server.getresponse().status != 200)
except OSError as error:
    sys.exit(str(error))
