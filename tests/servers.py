"""Servers for the tests, each on loopback: a stand-in for a web server and for S3, and a real PostgreSQL."""

import base64
import os
import shutil
import socket
import subprocess
import tempfile
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.sax.saxutils import escape

PASSWORD = "hun#ter/2 @?%z"


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, status, content=b"", **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content)


class Web(Handler):
    """Knows no ranges and sends no length. The first folder of a path says how else it behaves."""

    def do_GET(self):
        manner, _, name = unquote(urlsplit(self.path).path)[1:].partition("/")
        given, path = self.headers.get("Authorization"), self.server.folder / name
        self.server.requests.append((self.path, given))
        if manner == "silent":
            self.server.ending.wait()
        elif manner == "moved":
            self.answer(302, Location=f"http://{name}")
        elif manner == "private" and given != "Basic " + base64.b64encode(f"me:{PASSWORD}".encode()).decode():
            self.answer(401)
        elif not path.is_file():
            self.answer(404)
        elif manner == "cut":
            self.answer(200, path.read_bytes(), Content_Length=path.stat().st_size + 9)
        else:
            self.answer(200, path.read_bytes())

    do_HEAD = do_GET


class S3(Handler):
    """Lists and serves the files in a folder as the objects of a bucket."""

    def do_GET(self):
        url, root = urlsplit(self.path), self.server.folder
        self.server.requests.append((self.path, self.headers.get("Authorization")))
        key = unquote(url.path)[1:].partition("/")[2]
        if not key:
            return self.list_objects(root, dict(parse_qsl(url.query)))
        if key.endswith("/") or not (root / key).is_file():
            return self.answer(404, Content_Length=0)
        content = (root / key).read_bytes()
        first, last = self.headers.get("Range", "bytes=0-").removeprefix("bytes=").split("-")
        span = slice(int(first), int(last or len(content)) + 1) if first else slice(-int(last), None)
        part = range(len(content))[span]
        self.server.sent += len(part) * (self.command == "GET")
        return self.answer(
            206 if "Range" in self.headers else 200,
            content[span],
            Content_Length=len(part),
            Content_Range=f"bytes {part.start}-{part.stop - 1}/{len(content)}",
            Last_Modified=self.date_time_string(0),
            ETag='"1"',
        )

    do_HEAD = do_GET

    def list_objects(self, root, query):
        prefix, entries = query.get("prefix", ""), {}
        for key in sorted(path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file()):
            if not key.startswith(prefix) or key <= query.get("start-after", ""):
                continue
            head, slash, _ = key[len(prefix) :].partition("/")
            if slash and "delimiter" in query:
                entries[head] = f"<CommonPrefixes><Prefix>{escape(prefix + head)}/</Prefix></CommonPrefixes>"
            else:
                entries[key] = (
                    f"<Contents><Key>{escape(key)}</Key><Size>{(root / key).stat().st_size}</Size>"
                    "<LastModified>1970-01-01T00:00:00.000Z</LastModified></Contents>"
                )
        listing = f"<KeyCount>{len(entries)}</KeyCount>{''.join(entries.values())}"
        content = f"<ListBucketResult><IsTruncated>false</IsTruncated>{listing}</ListBucketResult>".encode()
        self.answer(200, content, Content_Length=len(content))


@contextmanager
def serving(handler, folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.folder, server.requests, server.sent, server.ending = folder, [], 0, threading.Event()
        server.address = f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.ending.set()
        server.shutdown()


def postgresql_programs():
    """Debian keeps them off the PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return found and Path(found).resolve().parent


@contextmanager
def postgresql():
    """Yields the address of a new server, whose user `me` has `PASSWORD`."""
    # PostgreSQL refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder, socket.socket() as free:

        def run(program, *arguments):
            command = [postgresql_programs() / program, "-D", "data", *arguments]
            subprocess.run(command, check=True, cwd=folder, user=user, stdout=subprocess.DEVNULL, timeout=60)

        Path(folder, "password").write_text(PASSWORD)
        for path in (folder, Path(folder, "password")) if user else ():
            shutil.chown(path, user)
        run(
            "initdb",
            "--no-sync",
            "--locale=C",
            "-E",
            "UTF8",
            "-U",
            "me",
            "-A",
            "scram-sha-256",
            "--pwfile=password",
        )
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
        free.close()
        run("pg_ctl", "start", "-l", "log", "-o", f"-F -h 127.0.0.1 -p {port} -k ''")
        try:
            yield f"127.0.0.1:{port}"
        finally:
            run("pg_ctl", "stop", "-m", "immediate")
