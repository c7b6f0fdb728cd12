"""Starts a Trino on 127.0.0.1 whose Hive catalog lies in a folder, and sends it statements."""

import http.client
import json
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

SCHEMA = "shop"


class Refused(Exception):
    """Trino found a mistake in a statement."""


@dataclass
class Trino:
    port: int
    metastore: Path

    def run(self, statement: str) -> list[dict[str, Any]]:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        headers = {"X-Trino-User": "purport", "X-Trino-Catalog": "awsdatacatalog", "X-Trino-Schema": SCHEMA}
        # The session's zone must make no difference to any result.
        headers["X-Trino-Time-Zone"] = "Asia/Tokyo"
        connection.request("POST", "/v1/statement", statement.encode(), headers)
        rows: list[dict[str, Any]] = []
        while True:
            answer = json.load(connection.getresponse())
            if error := answer.get("error"):
                kind = Refused if error["errorType"] == "USER_ERROR" else RuntimeError
                raise kind(error["message"])
            names = [column["name"] for column in answer.get("columns", [])]
            rows += [dict(zip(names, row)) for row in answer.get("data", [])]
            if "nextUri" not in answer:
                connection.close()
                return rows
            connection.request("GET", urlsplit(answer["nextUri"]).path, headers=headers)

    def why_refused(self, statement: str) -> str | None:
        try:
            self.run(statement)
        except Refused as refusal:
            return str(refusal)
        return None

    def stored_view(self, name: str) -> str:
        """The text that Glue would hold for the view."""
        stored = json.loads((self.metastore / SCHEMA / name / ".trinoSchema").read_text())
        return str(stored["viewOriginalText"])


def configure(home: Path, folder: Path, port: int) -> None:
    files = {
        "config.properties": f"""coordinator=true
            node-scheduler.include-coordinator=true
            http-server.http.port={port}
            discovery.uri=http://127.0.0.1:{port}
            http-server.log.enabled=false
            query.max-history=10
            query.min-expire-age=1s
            plugin.dir={folder}/plugin""",
        "node.properties": f"""node.environment=test
            node.data-dir={folder}/data
            node.bind-ip=127.0.0.1
            node.internal-address=127.0.0.1""",
        "jvm.config": "-Xmx3G\n-XX:+UseG1GC\n-XX:TieredStopAtLevel=1\n-Djdk.attach.allowAttachSelf=true",
        "catalog/awsdatacatalog.properties": f"""connector.name=hive
            hive.metastore=file
            hive.metastore.catalog.dir=file://{folder}/metastore
            hive.security=allow-all""",
    }
    for name, text in files.items():
        path = folder / "etc" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(line.strip() + "\n" for line in text.splitlines()))
    (folder / "plugin").mkdir()
    (folder / "plugin/hive").symlink_to(home / "opt/trino-server/plugin/hive")


@contextmanager
def started(home: Path, folder: Path) -> Iterator[Trino]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    configure(home, folder, port)
    launcher = ["python3", str(home / "opt/trino-server/bin/launcher.py"), "run", "--etc-dir", str(folder / "etc")]
    environment = {"PATH": f"{home}/lib/jvm/bin:{Path(sys.executable).parent}:/usr/bin:/bin"}
    with (folder / "server.log").open("w") as log:
        server = subprocess.Popen(launcher, env=environment, stdout=log, stderr=log)
    trino, deadline = Trino(port, folder / "metastore"), time.monotonic() + 240
    try:
        while True:
            try:
                trino.run(f"CREATE SCHEMA IF NOT EXISTS {SCHEMA}")
                break
            except (OSError, RuntimeError, ValueError) as error:
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError((folder / "server.log").read_text()[-3000:]) from error
                time.sleep(1)
        yield trino
    finally:
        server.kill()
        server.wait()
