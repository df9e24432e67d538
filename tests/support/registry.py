"""An index of Python and Node packages on 127.0.0.1, which says when each release was published."""

import base64
import hashlib
import io
import json
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Registry(ThreadingHTTPServer):
    """`releases` has the day of each version of the one package `deep`, which exports that as VERSION."""

    def __init__(self, releases):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pages = {}
        self._publish_wheels(releases)
        self._publish_tarballs(releases)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def _publish_wheels(self, releases):
        files = []
        for version, day in releases.items():
            name, content = f"deep-{version}-py3-none-any.whl", _wheel(version)
            self.pages[f"/{name}"] = ("application/octet-stream", content)
            hashes = {"sha256": hashlib.sha256(content).hexdigest()}
            where = {"filename": name, "url": f"{self.url}/{name}", "size": len(content)}
            files.append({**where, "hashes": hashes, "upload-time": f"{day}T00:00:00Z"})
        page = {"meta": {"api-version": "1.1"}, "name": "deep", "versions": [*releases], "files": files}
        self.pages["/simple/deep/"] = ("application/vnd.pypi.simple.v1+json", json.dumps(page).encode())

    def _publish_tarballs(self, releases):
        versions = {}
        for version in releases:
            path, content = f"/deep/-/deep-{version}.tgz", _tarball(version)
            self.pages[path] = ("application/octet-stream", content)
            integrity = "sha512-" + base64.b64encode(hashlib.sha512(content).digest()).decode()
            dist = {"tarball": self.url + path, "integrity": integrity}
            versions[version] = {"name": "deep", "version": version, "dist": dist}
        times = {version: f"{day}T00:00:00.000Z" for version, day in releases.items()}
        page = {"name": "deep", "dist-tags": {"latest": max(releases)}, "versions": versions, "time": times}
        self.pages["/deep"] = ("application/json", json.dumps(page).encode())


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        kind, content = self.server.pages.get(self.path, ("text/plain", b""))
        self.send_response(200 if content else 404)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content)

    def do_HEAD(self):
        self.do_GET()

    def log_message(self, *args):
        pass


def _wheel(version):
    info = f"deep-{version}.dist-info"
    files = {
        "deep.py": f"VERSION = {version!r}\n",
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: deep\nVersion: {version}\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in (*files, f"{info}/RECORD"))
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return buffer.getvalue()


def _tarball(version):
    files = {
        "package/package.json": json.dumps({"name": "deep", "version": version}),
        "package/index.js": f"exports.VERSION = {version!r};",
    }
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for path, text in files.items():
            member = tarfile.TarInfo(path)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return buffer.getvalue()
