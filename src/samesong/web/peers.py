"""Whose program is at the other end of a loopback connection. Only Linux tells."""

import os
import struct
from contextlib import suppress
from ipaddress import IPv6Address, ip_address
from pathlib import Path

Address = tuple[str, int]

TABLES = Path("/proc/net")


def knowable() -> bool:
    return (TABLES / "tcp").exists()


def is_ours(client: Address, server: Address) -> bool:
    """Whether the client runs as this user, or as root, who can read the library anyway."""
    return owner(client, server) in (0, os.geteuid())


def owner(client: Address, server: Address) -> int | None:
    """The user id of the client's socket, which may be an IPv6 one even if the server's is not."""
    for table in ("tcp", "tcp6"):
        ends = [_spelt(address, wide=table == "tcp6") for address in (client, server)]
        with suppress(OSError), (TABLES / table).open() as sockets:
            for fields in map(str.split, sockets):
                if fields[1:3] == ends and fields[9] != "0":  # once closed, it is listed as root's
                    return int(fields[7])
    return None


def _spelt(address: Address, *, wide: bool) -> str:
    """As the kernel prints an address: hexadecimal words in the processor's byte order."""
    host = ip_address(address[0])
    packed = (IPv6Address(f"::ffff:{host}") if wide and host.version == 4 else host).packed
    words = "".join(f"{word:08X}" for (word,) in struct.iter_unpack("=I", packed))
    return f"{words}:{address[1]:04X}"
