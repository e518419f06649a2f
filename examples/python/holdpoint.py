"""Ask a person through Holdpoint, and act once on a yes. Copy this file: it needs only Python 3.9 or later.

A request is a dict with the fields of POST /v1/inbox. Every call waits through restarts of the server.
"""

from __future__ import annotations

import contextlib
import http.client
import inspect
import json
import logging
import os
import ssl
import time
import urllib.error
import urllib.parse
import urllib.request
import uuid
from dataclasses import dataclass
from typing import Any, Callable

WAIT_SECONDS = 30  # Less than the time after which proxies close a quiet connection.
REPLY_SECONDS = 20
RETRY_SECONDS = 0.25
RESULT_CHARS = 30_000

log = logging.getLogger("holdpoint")


class Problem(Exception):
    """The server's refusal. A conflict comes with the `request` as it stands."""

    def __init__(self, status: int, body: bytes):
        fields = {}
        with contextlib.suppress(ValueError, TypeError):  # A proxy's error page is no JSON object.
            fields = dict(json.loads(body))
        self.status = status
        self.code = fields.get("code", "http_error")
        self.request = fields.get("request")
        super().__init__(f"{fields.get('detail', 'Check the URL of Holdpoint.')} ({status} {self.code})")


@dataclass
class Result:
    """If the work has not run, `why` is "denied", "expired", "withdrawn" or "claimed"."""

    ran: bool
    request: dict
    value: Any = None
    why: str | None = None


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """urllib would take the token along to any host, and turn a POST into a GET."""

    def redirect_request(self, *_):
        return None


class Client:
    def __init__(self, url: str | None = None, token: str | None = None):
        """The defaults are HOLDPOINT_URL and HOLDPOINT_TOKEN."""
        self.url = (url or os.environ.get("HOLDPOINT_URL") or "http://127.0.0.1:4747").rstrip("/")
        self._token = (token or os.environ.get("HOLDPOINT_TOKEN", "")).strip()
        address = urllib.parse.urlsplit(self.url)
        if address.scheme not in ("http", "https") or not address.hostname or address.port == 0:
            raise ValueError(f"The URL of Holdpoint must be like https://HOST, and is {self.url!r}.")
        if not self._token:
            raise ValueError("Set HOLDPOINT_TOKEN. Make one with: holdpoint token create NAME --scope service")
        is_local = address.hostname in ("127.0.0.1", "::1", "localhost")
        self._opener = urllib.request.build_opener(_NoRedirects, urllib.request.ProxyHandler({} if is_local else None))

    def ask(self, request: dict) -> dict:
        """Files a request, and gives it once it has closed. Ctrl-C withdraws it, unless it has a key."""
        filed = self._call("/v1/inbox", request)
        return self._when_closed(filed, "key" in request)

    def gate(self, request: dict, work: Callable[[dict], Any]) -> Result:
        """Asks and, on a yes, claims it, calls `work` with the arguments or their edit, and records the outcome.

        With a key, `work` runs at most once, however often and wherever this is called. What it raises is recorded
        as a failure, and raised again.
        """
        if request.get("kind", "approval") != "approval":
            raise ValueError(f"gate needs an approval. Use ask for a {request['kind']}.")
        if inspect.iscoroutinefunction(work):
            raise TypeError("gate cannot await. Give it a plain function, and call it with asyncio.to_thread.")
        claimant = str(uuid.uuid4())
        claimed = self._claim(request, claimant)
        if isinstance(claimed, Result):
            return claimed
        try:
            edit = claimed["answer"].get("arguments")
            value = work(claimed["arguments"] if edit is None else edit)
        except Exception as error:
            self._record(claimed, claimant, "failed", str(error))
            raise
        return Result(True, self._record(claimed, claimant, "succeeded", value), value)

    def _claim(self, request: dict, claimant: str) -> dict | Result:
        try:
            current = self._call("/v1/inbox", request)
        except Problem as problem:  # The key's request was claimed, and has been deleted since.
            current = _request_in(problem)
        while True:
            current = self._when_closed(current, "key" in request)
            if why := _why_not_run(current):
                return Result(False, current, why=why)
            try:
                return self._call(f"/v1/inbox/{current['id']}/claim", {"claimant": claimant})
            except Problem as problem:
                current = _request_in(problem)
                # It is pending again if the policy has come to ask for more.
                if current["status"] != "pending" and not _why_not_run(current):
                    raise

    def _when_closed(self, request: dict, has_key: bool) -> dict:
        path = f"/v1/inbox/{request['id']}"
        try:
            while request["status"] == "pending":
                request = self._call(f"{path}?wait={WAIT_SECONDS}")
                if request["status"] == "pending":
                    time.sleep(RETRY_SECONDS)  # A server that is shutting down replies at once.
        except (KeyboardInterrupt, SystemExit):
            if not has_key:
                with contextlib.suppress(Problem, OSError, http.client.HTTPException):
                    self._send(f"{path}/withdraw", b"", str(uuid.uuid4()), timeout=2)
            raise
        return request

    def _record(self, claimed: dict, claimant: str, status: str, value: Any) -> dict:
        """The work has happened by now, so a failure to record it must not read as a failure of the work."""
        outcome = {"claimant": claimant, "status": status}
        with contextlib.suppress(TypeError, ValueError, RecursionError):  # It is not JSON.
            if len(json.dumps(value, allow_nan=False)) <= RESULT_CHARS:
                outcome["result"] = value
            elif isinstance(value, str):
                outcome["result"] = value[: RESULT_CHARS // 6 - 1] + "…"  # JSON writes a character as six at most.
        try:
            return self._call(f"/v1/inbox/{claimed['id']}/outcome", outcome)
        except Problem as problem:
            log.warning("The outcome of %s was not recorded: %s", claimed["id"], problem)
            return claimed

    def _call(self, path: str, body: dict | None = None) -> dict:
        """A GET, or with a body a POST, which is repeated until the server answers."""
        data = None if body is None else json.dumps(body, allow_nan=False).encode()
        retry_key = str(uuid.uuid4())
        has_warned = False
        while True:
            try:
                return self._send(path, data, retry_key, timeout=REPLY_SECONDS + (WAIT_SECONDS if body is None else 0))
            except (Problem, OSError, http.client.HTTPException) as error:
                if not _is_transient(error):
                    raise
                if not has_warned:
                    log.warning("Holdpoint at %s cannot be reached, and will be tried again: %s", self.url, error)
                has_warned = True
            time.sleep(RETRY_SECONDS)

    def _send(self, path: str, data: bytes | None, retry_key: str, timeout: float) -> dict:
        headers = {
            "Authorization": f"Bearer {self._token}",
            "Content-Type": "application/json",
            "Idempotency-Key": retry_key,
        }
        try:
            with self._opener.open(urllib.request.Request(self.url + path, data, headers), timeout=timeout) as reply:
                return json.load(reply)
        except urllib.error.HTTPError as error:
            raise Problem(error.code, error.read()) from None


def ask(request: dict) -> dict:
    """`Client.ask`, for the server and the token that the environment names."""
    return Client().ask(request)


def gate(request: dict, work: Callable[[dict], Any]) -> Result:
    """`Client.gate`, for the server and the token that the environment names."""
    return Client().gate(request, work)


def _is_transient(error: Exception) -> bool:
    if isinstance(error, Problem):
        return error.status >= 502
    cause = getattr(error, "reason", error) if isinstance(error, urllib.error.URLError) else error
    return not isinstance(cause, (ssl.SSLCertVerificationError, http.client.InvalidURL))


def _request_in(problem: Problem) -> dict:
    if problem.status != 409 or not problem.request:
        raise problem
    return problem.request


def _why_not_run(request: dict) -> str | None:
    """None for a request that is pending, or whose yes is there to be claimed."""
    if request["status"] != "resolved":
        return {"expired": "expired", "cancelled": "withdrawn"}.get(request["status"])
    if request["answer"]["decision"] != "allow":
        return "denied"
    return "claimed" if request["claimed_at"] else None
