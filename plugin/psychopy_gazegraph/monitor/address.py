"""Where the page is served, and who may ask for it."""

import ipaddress
import secrets
import socket
from dataclasses import dataclass
from urllib.parse import urlsplit

from gazegraph.errors import GazegraphError


@dataclass(frozen=True)
class Address:
    listener: socket.socket
    host: str
    """The name that the page's address carries."""
    token: str
    """Empty on loopback. Otherwise every path starts with it."""

    @classmethod
    def claim(cls, host: str, port: int) -> "Address":
        try:
            listener = socket.create_server((host, port))
        except (OSError, OverflowError, UnicodeError) as error:
            raise GazegraphError(
                f"the monitor cannot listen on {host}:{port} ({error}). "
                "Choose another --port, or give an IPv4 address of this computer as --host."
            ) from error
        bound = ipaddress.ip_address(listener.getsockname()[0])
        name = socket.gethostname() if bound.is_unspecified else host
        return cls(listener, name.lower(), "" if bound.is_loopback else secrets.token_urlsafe(18))

    @property
    def root(self) -> str:
        return f"/{self.token}/" if self.token else "/"

    @property
    def url(self) -> str:
        return f"http://{self.host}:{self.listener.getsockname()[1]}{self.root}"

    def admits(self, path: str, host: str, origin: str | None) -> bool:
        """Say whether a request has the token, and comes from this server's own page.

        A foreign name in Host is a site that has pointed its own name at this computer.
        """
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if name not in (self.host, "localhost"):
                numeric = ipaddress.ip_address(name)
                if not (self.token or numeric.is_loopback):
                    return False
        except ValueError:
            return False
        has_token = secrets.compare_digest(path[: len(self.root)].encode(), self.root.encode())
        return has_token and origin in (None, f"http://{host}")
