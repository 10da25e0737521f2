"""A stand-in for the W&B server, on loopback. Its replies hold what the client's queries ask for."""

import gzip
import json
import os
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

PROJECT = {"id": "p", "name": "lightning-sva", "entityName": "team"}
VIEWER = {"id": "u", "entity": "team", "username": "team", "name": "team", "email": "a@example.invalid", "flags": "{}"}


class Server(ThreadingHTTPServer):
    """`calls` has each GraphQL operation with its variables; `history` and `files` what each run has sent."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.calls, self.runs, self.history, self.files = (
            f"http://127.0.0.1:{self.server_port}",
            [],
            {},
            {},
            {},
        )
        self.tokens, self.refused = [], set()

    def variables(self, operation):
        return [variables for name, variables in self.calls if name == operation]

    def Viewer(self, _):
        return {"viewer": VIEWER | {"teams": {"edges": []}}}

    def GetDefaultEntity(self, _):
        return {"viewer": {"id": "u", "entity": "team"}}

    def GetProjects(self, _):
        page = {"__typename": "PageInfo", "endCursor": None, "hasNextPage": False}
        return {"models": {"pageInfo": page, "edges": []}}

    def CreateProject(self, _):
        return {"upsertModel": {"project": PROJECT, "model": PROJECT, "inserted": True}}

    def upsertView(self, given):
        view = {name: given[name] for name in ("type", "name", "displayName", "description", "spec")}
        view |= {"id": given["id"] or f"V{len(self.variables('upsertView'))}", "project": PROJECT, "updatedAt": None}
        return {"upsertView": {"inserted": not given["id"], "view": view}}

    def ViewAccessTokens(self, _):
        return {"view": {"accessTokens": self.tokens}}

    def createAccessToken(self, given):
        scope = [{"entityName": each["entityName"], "name": each["projectName"]} for each in given["projects"]]
        self.tokens.append({"token": "secret", "type": "PUBLIC", "revokedAt": None, "projects": scope})
        return {"createAccessToken": {"accessToken": {"token": "secret"}}}

    def RunResumeStatus(self, given):
        if (name := given["name"]) not in self.runs:
            return {"model": PROJECT | {"entity": {"id": "e", "name": "team"}, "bucket": None}}
        rows = self.history.get(name, [])
        bucket = {"id": name, "name": name, "historyLineCount": len(rows), "eventsLineCount": 0, "logLineCount": 0}
        bucket |= {"historyTail": json.dumps([json.dumps(row) for row in rows[-1:]]), "eventsTail": "[]"}
        bucket |= {
            "summaryMetrics": json.dumps(rows[-1] if rows else {}),
            "config": "{}",
            "tags": [],
            "wandbConfig": '{"t": 1}',
        }
        return {"model": PROJECT | {"entity": {"id": "e", "name": "team"}, "bucket": bucket}}

    def UpsertBucket(self, given):
        name = given.get("name") or given["id"]
        self.runs.setdefault(name, {}).update({key: value for key, value in given.items() if value is not None})
        project = {"id": "p", "name": "lightning-sva", "entity": {"id": "e", "name": "team"}}
        bucket = {"id": name, "name": name, "displayName": self.runs[name].get("displayName"), "project": project}
        return {"upsertBucket": {"bucket": bucket, "inserted": True}}

    def CreateRunFiles(self, given):
        files = [{"name": name, "uploadUrl": f"{self.url}/{given['run']}/{name}"} for name in given["files"]]
        return {"createRunFiles": {"runID": given["run"], "uploadHeaders": [], "files": files}}

    def ArtifactType(self, _):
        return {"project": None}

    def CreateArtifact(self, _):
        artifact = {"id": "a", "state": "COMMITTED", "artifactSequence": {"latestArtifact": None}}
        return {"createArtifact": {"artifact": artifact}}


class Handler(BaseHTTPRequestHandler):
    def do_PUT(self):
        self.server.files[self.path[1:]] = self.body()
        self.reply(200, {})

    def do_POST(self):
        if self.path.endswith("/file_stream"):
            lines = json.loads(self.body()).get("files", {}).get("wandb-history.jsonl", {}).get("content", [])
            self.server.history.setdefault(self.path.split("/")[-2], []).extend(map(json.loads, lines))
            return self.reply(200, {"exitcode": None, "limits": {}})
        if self.path != "/graphql":
            return self.reply(404, {})
        request = json.loads(self.body())
        operation, given = re.search(r"(?:query|mutation)\s+(\w+)", request["query"])[1], request.get("variables")
        self.server.calls.append((operation, given))
        if operation in self.server.refused:
            return self.reply(403, {"errors": [{"message": "permission denied"}]})
        return self.reply(200, {"data": getattr(self.server, operation, lambda _: {})(given)})

    def body(self):
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        return gzip.decompress(data) if self.headers.get("Content-Encoding") == "gzip" else data

    def reply(self, status, content):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data := json.dumps(content).encode())))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(tmp_path_factory, monkeypatch):
    """Whatever the user's own settings, wandb knows no other server than this one, and has its key."""
    import wandb

    home, stub = tmp_path_factory.mktemp("home"), Server()
    threading.Thread(target=stub.serve_forever, args=(0.01,), daemon=True).start()
    for name in [name for name in os.environ if name.startswith("WANDB_")]:
        monkeypatch.delenv(name)
    settings = {"WANDB_BASE_URL": stub.url, "WANDB_API_KEY": "0" * 40, "NETRC": home / "netrc"}
    settings |= {"WANDB_CONFIG_DIR": home, "WANDB_CACHE_DIR": home, "NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
    for name, value in settings.items():
        monkeypatch.setenv(name, str(value))
    yield stub
    wandb.teardown()
    stub.shutdown(), stub.server_close()
