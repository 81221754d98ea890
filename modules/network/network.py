"""The app's Ethernet interface, under the names that other MicroPython boards use."""

import errno

import _lions_net

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

STAT_IDLE = 0
STAT_CONNECTING = 1
STAT_NO_IP = 2
STAT_GOT_IP = 3
# Programs compare with these, but nothing that they stand for can happen to a cable.
STAT_CONNECT_FAIL = -1
STAT_NO_AP_FOUND = -2
STAT_WRONG_PASSWORD = -3
STAT_BEACON_TIMEOUT = 200
STAT_ASSOC_FAIL = 203
STAT_HANDSHAKE_TIMEOUT = 204

STA_IF, AP_IF = range(2)
AUTH_OPEN, AUTH_WEP, AUTH_WPA_PSK, AUTH_WPA2_PSK, AUTH_WPA_WPA2_PSK = range(5)

_NO_ADDRESS = "0.0.0.0"
_ADDRESS, _NETMASK, _GATEWAY, _DNS = range(4)
_NO_ACCESS_POINT = "there is no radio, so no access point: WLAN(STA_IF) stands for the wired link"

_OLDER_NAMES = {
    "essid": "ssid",
    "password": "key",
    "authmode": "security",
    "dhcp_hostname": "hostname",
}

_country = "XX"
_radios: "dict[int, _Radio]" = {}


def country(code: str | None = None) -> str | None:
    """Get or set the two letters of the radio's country. They have no effect."""
    global _country
    if code is None:
        return _country
    if len(code) != 2:
        raise ValueError(f"a country's code has two letters, unlike {code!r}")
    _country = code
    return None


def hostname(name: str | None = None) -> str | None:
    """Get or set the name that the app gives to DHCP servers, and answers to by mDNS."""
    return _lions_net.hostname() if name is None else _lions_net.hostname(name)


def _change(changes: dict[int, str], *, stop_dhcp: bool = False) -> None:
    addresses = [changes.get(index, old) for index, old in enumerate(_lions_net.addresses())]
    _lions_net.set_addresses(addresses, stop_dhcp)


def _split_prefix(address: str) -> tuple[str, str]:
    address, _, prefix = address.partition("/")
    bits = int(prefix or "32")
    if not 0 <= bits <= 32:
        raise ValueError(f"a prefix is 0 to 32 bits long, not {bits}")
    mask = 0xFFFFFFFF << (32 - bits)
    return address, ".".join(str(mask >> shift & 0xFF) for shift in (24, 16, 8, 0))


def ipconfig(name: str | None = None, *, dns: str | None = None) -> str | None:
    """Get the name server with ipconfig("dns"), or set it with ipconfig(dns=...)."""
    if dns is not None:
        _change({_DNS: dns})
        return None
    if name != "dns":
        raise ValueError(f"unknown setting: {name}")
    return _lions_net.addresses()[_DNS]


class LAN:
    """The interface is already active when main.py starts. Other boards' wiring is ignored."""

    def __init__(self, *_: object, **_wiring: object) -> None:
        _lions_net.mac()  # Raises if the system file grants no network.

    def active(self, state: bool | None = None) -> bool:
        return _lions_net.active() if state is None else _lions_net.active(state)

    def status(self) -> int:
        if not _lions_net.link_is_up():
            return STAT_IDLE
        if not self.active():
            return STAT_CONNECTING
        return STAT_NO_IP if _lions_net.addresses()[_ADDRESS] == _NO_ADDRESS else STAT_GOT_IP

    def isconnected(self) -> bool:
        return self.status() == STAT_GOT_IP

    def ifconfig(self, setting: tuple[str, ...] | str | None = None) -> tuple[str, ...] | None:
        """Get or set (address, netmask, gateway, name server). "dhcp" waits for a lease."""
        if setting is None:
            return _lions_net.addresses()
        if setting == "dhcp":
            _lions_net.dhcp(True)
            if not _lions_net.wait_for_address():
                raise OSError(errno.ETIMEDOUT)
        else:
            _lions_net.set_addresses(setting, True)
        return None

    def ipconfig(
        self,
        name: str | None = None,
        *,
        dhcp4: bool | None = None,
        addr4: tuple[str, str] | str | None = None,
        gw4: str | None = None,
    ) -> object:
        """Get one setting by name, or set some by keyword."""
        if dhcp4 is not None:
            _lions_net.dhcp(dhcp4)
        if addr4 is not None:
            address, netmask = _split_prefix(addr4) if isinstance(addr4, str) else addr4
            _change({_ADDRESS: address, _NETMASK: netmask}, stop_dhcp=True)
        if gw4 is not None:
            _change({_GATEWAY: gw4})
        if name is None:
            return None
        addresses = _lions_net.addresses()
        settings = {
            "dhcp4": _lions_net.dhcp(),
            "has_dhcp4": _lions_net.dhcp() and addresses[_ADDRESS] != _NO_ADDRESS,
            "addr4": addresses[:_GATEWAY],
            "gw4": addresses[_GATEWAY],
            "addr6": _lions_net.addresses6(),
        }
        if name not in settings:
            raise ValueError(f"unknown setting: {name}")
        return settings[name]

    def config(
        self, name: str | None = None, *, hostname: str | None = None, mdns: bool | None = None
    ) -> object:
        """Get "mac", "hostname" or "mdns", or set the last two. The system file fixes the first."""
        if hostname is not None:
            _lions_net.hostname(hostname)
        if mdns is not None:
            _lions_net.mdns(mdns)
        if name is None:
            return None
        if name == "mdns":
            return _lions_net.mdns()
        if name == "mac":
            return _lions_net.mac()
        if name == "hostname":
            return _lions_net.hostname()
        raise ValueError(f"unknown setting: {name}")


class _Radio:
    """What all WLAN objects of one interface share."""

    def __init__(self, *, is_on: bool) -> None:
        self.is_on = self.has_joined = is_on
        self.settings: dict[str, object] = {
            "ssid": "",
            "channel": 0,
            "hidden": False,
            "security": 0,
            "max_clients": 0,
            "reconnects": -1,
            "txpower": 0,
            "pm": 0,
            "protocol": 0,
        }


class WLAN:
    """An adapter, so that programs for Wi-Fi boards run on the wired link. There is no radio.

    The station starts active and connected. To leave the network changes only what the station
    reports, because the app's mounts and updates need the link too.
    """

    IF_STA, IF_AP = STA_IF, AP_IF
    PM_NONE, PM_PERFORMANCE, PM_POWERSAVE = range(3)
    SEC_OPEN, SEC_WEP, SEC_WPA, SEC_WPA2, SEC_WPA_WPA2 = range(5)
    SEC_WPA3, SEC_WPA2_WPA3 = 6, 7

    def __init__(self, interface: int = STA_IF) -> None:
        if interface not in (STA_IF, AP_IF):
            raise ValueError(f"the interface is STA_IF or AP_IF, not {interface!r}")
        self._lan = LAN()
        self._is_station = interface == STA_IF
        self._radio = _radios.setdefault(interface, _Radio(is_on=self._is_station))

    def _require_station(self) -> None:
        if not self._is_station:
            raise OSError(errno.EOPNOTSUPP, _NO_ACCESS_POINT)

    def active(self, state: bool | None = None) -> bool:
        if state:
            self._require_station()
            self._radio.is_on = self._lan.active(True)
        elif state is not None:
            self._radio.is_on = self._radio.has_joined = False
        return self._radio.is_on and self._lan.active()

    def deinit(self) -> None:
        self.active(False)

    def connect(self, ssid: str | bytes | None = None, key: object = None, **_: object) -> None:
        """Any name and key will do."""
        self._radio.has_joined = self.active(True)
        if ssid is not None:
            self.config(ssid=ssid if isinstance(ssid, str) else str(ssid, "utf-8"))

    def disconnect(self) -> None:
        self._radio.has_joined = False

    def isconnected(self) -> bool:
        return self.status() == STAT_GOT_IP

    def status(self, name: str | None = None) -> int | list[bytes]:
        """Without a cable, the station keeps trying: that is STAT_CONNECTING."""
        if name == "rssi":
            return 0
        if name == "stations":
            return []
        if name is not None:
            raise ValueError(f"unknown status: {name}")
        if not (self._radio.has_joined and self.active()):
            return STAT_IDLE
        return self._lan.status() or STAT_CONNECTING

    def scan(self) -> list[tuple[bytes, bytes, int, int, int, bool]]:
        return []

    def ifconfig(self, setting: tuple[str, ...] | str | None = None) -> tuple[str, ...] | None:
        if not self._is_station and setting is None:
            return (_NO_ADDRESS,) * 4
        self._require_station()
        return self._lan.ifconfig(setting)

    def ipconfig(self, name: str | None = None, **settings: "Any") -> object:
        if not self._is_station and name == "addr4":
            return (_NO_ADDRESS,) * 2
        self._require_station()
        return self._lan.ipconfig(name, **settings)

    def config(self, name: str | None = None, **settings: "Any") -> object:
        """The radio's settings are only remembered. The rest are those of LAN.config()."""
        radio = self._radio.settings
        for given, value in settings.items():
            setting = _OLDER_NAMES.get(given, given)
            if setting in radio:
                radio[setting] = value
            elif setting in ("hostname", "mdns"):
                self._lan.config(**{setting: value})
            elif setting == "mac":
                raise ValueError("the MAC address is fixed: set network.mac in system.toml")
            elif setting != "key":
                raise ValueError(f"unknown setting: {given}")
        if name is None:
            return None
        name = _OLDER_NAMES.get(name, name)
        return radio[name] if name in radio else self._lan.config(name)
