"""The HTTP server's address: listening on it, the port last served, and the token that callers must show."""

import errno
import ipaddress
import secrets
import socket
from pathlib import Path
from typing import NamedTuple

from think_tui.config.home import make_folder, unwritable, write_atomically
from think_tui.errors import ThinkError

LOOPBACK = "127.0.0.1"
PATH = "/mcp"


class HttpState(NamedTuple):
    """The HTTP server's port. `fault` says why nothing is served on it, if nothing is."""

    port: int
    fault: str | None


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def bare_url(port: int, host: str = LOOPBACK) -> str:
    return f"http://{f'[{host}]' if ':' in host else host}:{port}{PATH}"


def read_token(home: Path, rotate: bool = False) -> str:
    """The token, which is made on first use."""
    path = home / "token"
    try:
        if not rotate and path.exists() and (token := path.read_text(encoding="utf-8-sig", errors="replace").strip()):
            return token
        make_folder(home)
        write_atomically(path, secrets.token_urlsafe(24).encode(), replace=rotate or path.exists())
    except FileExistsError:
        pass
    except OSError as error:
        raise unwritable(path, error) from error
    return read_token(home)


def full_url(home: Path, port: int) -> str:
    return f"{bare_url(port)}?token={read_token(home)}"


def listen(home: Path, host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise ThinkError(
                f"Port {port} is taken by another think-tui or program. Choose another with --port."
            ) from error
        raise ThinkError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from error
    # Connections inherit this. Without it, each streamed reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    try:
        make_folder(home)
        write_atomically(home / "port", str(listener.getsockname()[1]).encode())
    except OSError as error:
        listener.close()
        raise unwritable(home, error) from error
    return listener


def is_answering(port: int) -> bool:
    try:
        socket.create_connection((LOOPBACK, port), timeout=1).close()
    except OSError:
        return False
    return True


def last_port(home: Path) -> int | None:
    try:
        port = int((home / "port").read_text())
    except (OSError, ValueError):
        return None
    return port if 0 < port < 65536 else None


def current_port(home: Path, configured: int) -> int:
    """The port that this home is being served on, else the configured one."""
    last = last_port(home)
    return last if last and last != configured and is_answering(last) else configured
