"""A loopback server that keeps GitHub's documented rules for one pull request, under an Enterprise URL."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

TOKEN = "ghs_notARealToken"
BOT = "github-actions[bot]"
NUMBER = 7
MAX_BODY = 65_536
MAX_FILES = 3000


class Refusal(Exception):
    pass


class FakeGitHub:
    def __init__(self, origin):
        self.origin = origin
        self.head = None
        self.reviews, self.comments, self.resolved = [], [], set()
        self.permissions = {"pull-requests"}
        self.requests, self.mishaps = [], []
        self.unwanted_lines = set()
        self.extra_files = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def fail(self, request, status, times=1, lands=False, headers=None, delay=0):
        """Spoils the next requests that match, after carrying them out if they land."""
        self.mishaps += [(request, status, lands, headers or {}, delay)] * times

    def add_comment(self, body, login, **more):
        self.comments.append({"id": 100 + len(self.comments), "body": body, "user": {"login": login}, **more})

    @property
    def writes(self):
        return [each for each in self.requests if not each.startswith("GET") and "graphql" not in each]

    @property
    def text(self):
        return "\n".join(each["body"] for each in (*self.comments, *self.reviews))

    def _answer(self, verb, target, body):
        url = urlsplit(target)
        query = {key: int(values[0]) for key, values in parse_qs(url.query).items()}
        if url.path == "/api/graphql":
            return 200, self._graphql(body["query"], body["variables"]), {}
        if url.path == "/api/v3/user" or (verb != "GET" and "pull-requests" not in self.permissions):
            raise Refusal(403, "Resource not accessible by integration")
        route = url.path.removeprefix("/api/v3/repos/acme/widget/pulls/").replace(f"{NUMBER}/", "", 1)
        match verb, route.split("/"):
            case "GET", [number] if number == str(NUMBER):
                head = {"sha": self.head, "ref": "topic", "repo": {"full_name": "fork/widget"}}
                return 200, {"number": NUMBER, "head": head}, {}
            case "GET", ["files" | "comments" | "reviews" as kind]:
                items = self._files() if kind == "files" else getattr(self, kind)
                size, page = min(query.get("per_page", 30), 100), query.get("page", 1)
                following = {"Link": f'<{self.url}{url.path}?page={page + 1}>; rel="next"'}
                return (
                    200,
                    items[size * (page - 1) : size * page],
                    following if size * page < len(items) else {},
                )
            case "POST", ["reviews"]:
                self._require(body["event"] == "COMMENT" and body["commit_id"] == self.head, body)
                for comment in body["comments"]:
                    self._require(self._is_in_a_hunk(comment), comment)
                for comment in body["comments"]:
                    self.add_comment(login=BOT, **comment)
                self.reviews.append({"id": len(self.reviews), "body": body["body"], "user": {"login": BOT}})
                return 200, self.reviews[-1], {}
            case "POST", ["comments"]:
                self._require(self._is_in_a_hunk(body) and body["commit_id"] == self.head, body)
                self.add_comment(login=BOT, **body)
                return 201, self.comments[-1], {}
            case ("PATCH", ["comments" as kind, number]) | ("PUT", ["reviews" as kind, number]):
                (post,) = (each for each in getattr(self, kind) if each["id"] == int(number))
                self._require(post["user"]["login"] == BOT, body)
                post.update(body)
                return 200, post, {}
        raise Refusal(404, "Not Found")

    def _require(self, condition, post):
        if not condition or not 0 < len(post["body"]) <= MAX_BODY:
            raise Refusal(422, "Unprocessable Entity")

    def _files(self):
        diff = self.origin.git("-c", "core.quotePath=false", "diff", "--no-renames", f"main...{self.head}")
        patches = re.findall(r"^\+\+\+ b/(.*?)\t?\n(.*?)(?=^diff |\Z)", diff, re.MULTILINE | re.DOTALL)
        return [*self.extra_files, *({"filename": name, "patch": patch} for name, patch in patches)][
            :MAX_FILES
        ]

    def _is_in_a_hunk(self, comment):
        patch = next(
            (each.get("patch", "") for each in self._files() if each["filename"] == comment["path"]), ""
        )
        lines, number = set(), 0
        for line in patch.splitlines():
            if line.startswith("@@"):
                number = int(re.search(r"\+(\d+)", line)[1])
            elif line.startswith((" ", "+")):
                lines.add(number)
                number += 1
        return comment["side"] == "RIGHT" and comment["line"] in lines - self.unwanted_lines

    def _graphql(self, query, variables):
        if "viewer" in query:
            return {"data": {"viewer": {"login": BOT}}}
        if "resolveReviewThread" in query:
            if "contents" not in self.permissions:
                return {
                    "errors": [{"type": "FORBIDDEN", "message": "Resource not accessible by integration"}]
                }
            self.resolved.add(int(variables["thread"]))
            return {"data": {}}
        ids = [each["id"] for each in self.comments if "in_reply_to_id" not in each]
        start = int(variables["after"] or 0)
        nodes = [
            {
                "id": str(each),
                "isResolved": each in self.resolved,
                "comments": {"nodes": [{"databaseId": each}]},
            }
            for each in ids[start : start + 100]
        ]
        page = {"hasNextPage": start + 100 < len(ids), "endCursor": str(start + 100)}
        return {
            "data": {"repository": {"pullRequest": {"reviewThreads": {"nodes": nodes, "pageInfo": page}}}}
        }

    def _serve(self, verb, target, authorization, body):
        request = f"{verb} {urlsplit(target).path}"
        self.requests.append(request)
        try:
            if authorization.split()[-1:] != [TOKEN]:
                raise Refusal(401, f"Bad credentials: {authorization}")
            for mishap in self.mishaps:
                pattern, status, lands, headers, delay = mishap
                if re.fullmatch(pattern, request):
                    self.mishaps.remove(mishap)
                    if lands:
                        self._answer(verb, target, body)
                    threading.Event().wait(delay)
                    return status, {"message": "Trouble"}, headers
            return self._answer(verb, target, body)
        except Refusal as refusal:
            return refusal.args[0], {"message": refusal.args[1]}, {}

    def _handler(self):
        serve = self._serve

        class Handler(BaseHTTPRequestHandler):
            def respond(self):
                body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
                status, answer, headers = serve(self.command, self.path, self.headers["Authorization"], body)
                content = json.dumps(answer).encode()
                self.send_response(status)
                for name, value in {"Content-Length": len(content), **headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(content)

            do_GET = do_POST = do_PATCH = do_PUT = respond

            def log_message(self, *_):
                pass

        return Handler
