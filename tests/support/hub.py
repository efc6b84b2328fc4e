"""A Hugging Face hub on the loopback address, for the real `datasets` library to talk to."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


class Hub:
    def __init__(self):
        self.commits = {}
        self.gated = set()
        self.requests = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), type("Handler", (_Handler,), {"hub": self}))
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def publish(self, repository, files):
        """Add a commit of `{path: bytes}`, which becomes main, and give its hash."""
        commit = hashlib.sha1(repr((repository, files)).encode()).hexdigest()
        self.commits.setdefault(repository, {}).update({commit: (commit, files), "main": (commit, files)})
        return commit


class _Handler(BaseHTTPRequestHandler):
    hub: Hub

    def log_message(self, *_):
        pass

    def do_GET(self):
        path = unquote(urlsplit(self.path).path)
        self.hub.requests.append((self.command, path))
        _, owner, name, *rest = path.removeprefix("/api").strip("/").split("/")
        repository, (action, revision, *inside) = f"{owner}/{name}", rest or ("revision", "main")
        if repository not in self.hub.commits:
            return self._refuse(404, "RepoNotFound")
        if repository in self.hub.gated and action == "resolve":
            return self._refuse(401, "GatedRepo")
        if revision not in self.hub.commits[repository]:
            return self._refuse(404, "RevisionNotFound")
        commit, files = self.hub.commits[repository][revision]
        target = "/".join(inside)
        if action == "resolve":
            return self._file(files[target], commit) if target in files else self._refuse(404, "EntryNotFound", commit)
        if action == "revision":
            info = {"id": repository, "sha": commit, "siblings": [{"rfilename": name} for name in files]}
            return self._send(200, json.dumps(info).encode())
        entries = _entries(files)
        if action == "tree":
            deep = "recursive=true" in self.path.lower()
            entries = [
                e for e in entries if e["path"].rpartition("/")[0] == target or (deep and e["path"].startswith(target))
            ]
        return self._send(200, json.dumps(entries).encode())

    do_HEAD = do_GET

    def _file(self, content, commit):
        headers = {"X-Repo-Commit": commit, "ETag": f'"{hashlib.sha1(content).hexdigest()}"'}
        if wanted := self.headers.get("Range"):
            start, _, end = wanted.removeprefix("bytes=").partition("-")
            return self._send(206, content[int(start) : int(end) + 1 if end else None], headers)
        return self._send(200, content, headers)

    def _refuse(self, status, code, commit=None):
        self._send(status, b"{}", {"X-Error-Code": code} | ({"X-Repo-Commit": commit} if commit else {}))

    def _send(self, status, body, headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)


def _entries(files):
    folders = sorted({name.rpartition("/")[0] for name in files} - {""})
    return [{"type": "directory", "path": folder, "oid": "0" * 40} for folder in folders] + [
        {"type": "file", "path": name, "size": len(content), "oid": hashlib.sha1(content).hexdigest()}
        for name, content in files.items()
    ]
