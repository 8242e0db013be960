"""Decides which requests the dashboard answers."""

from dataclasses import dataclass, field
from secrets import compare_digest, token_urlsafe

from starlette.exceptions import HTTPException
from starlette.requests import Request

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")


@dataclass(frozen=True)
class Guard:
    address: str
    """The one that it listens on, as a URL has it."""
    is_loopback: bool
    token: str = field(default_factory=token_urlsafe)

    def check(self, request: Request) -> None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        # Another site's name that resolves to loopback would let that site read the runs. On any
        # other address the names are not ours to know, and the token guards reading too.
        name = host if host.endswith("]") else host.rsplit(":", 1)[0]
        if self.is_loopback and name.lower() not in (self.address, *_LOOPBACK_NAMES):
            raise HTTPException(403, "That host name is not this dashboard's. Use localhost.")
        if origin is not None and origin not in (f"http://{host}", f"https://{host}"):
            raise HTTPException(403, "Another site cannot use this dashboard.")
        is_free = request.method in ("GET", "HEAD") and (
            self.is_loopback or request.scope["path"] == "/"  # the page itself holds no data
        )
        given = request.headers.get("authorization", "").removeprefix("Bearer ")
        if not is_free and not compare_digest(given.encode(), self.token.encode()):
            raise HTTPException(401, "This needs the token. Open the link from `evolve ui`.")
