"""Answers each request with its configuration, and a digest of its token."""

import hashlib
import json
import os
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from string import Template


def main() -> None:
    host, path = sys.argv[1:]
    config = json.loads(Path(path).read_text(encoding="utf-8"))
    token = Template(config["token"]).substitute(os.environ)
    answer = {"config": config, "token_sha256": hashlib.sha256(token.encode()).hexdigest()}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

    ThreadingHTTPServer((host, config["port"]), Handler).serve_forever()
