"""A chat webhook on 127.0.0.1 that throttles its first message: webhook.py PORT_FILE MESSAGES_FILE."""

import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path


class Webhook(BaseHTTPRequestHandler):
    has_throttled = False

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if Webhook.has_throttled:
            with open(sys.argv[2], "ab") as messages:
                messages.write(body)
        self.send_response(204 if Webhook.has_throttled else 429)
        Webhook.has_throttled = True
        self.end_headers()


with HTTPServer(("127.0.0.1", 0), Webhook) as server:
    Path(sys.argv[1]).write_text(str(server.server_port))
    server.serve_forever()
