"""Keeps one flooding device from starving the others.

All devices share the gateway's one connection, so refusing a frame comes too late: it has already
taken its place in the broker's queue. The gateway unsubscribes from the device for a while instead.
"""

import logging
from collections.abc import Collection, Mapping
from time import monotonic

from ..core.loop import Loop
from ..core.peer import Peer

log = logging.getLogger(__name__)

MAX_FRAMES_PER_SECOND = 500  # For each device, and enforced only while the gateway is saturated.
_MUTE_SECONDS = 5
_CHECK_SECONDS = 0.1
_SATURATED_IDLE_SHARE = 0.05


class Fairness:
    def __init__(self, loop: Loop, peers: Mapping[str, Peer], devices: Collection[str]) -> None:
        self.muted: set[str] = set()
        self._loop, self._peers, self._devices = loop, peers, devices
        self._checked, self._idle = monotonic(), 0.0
        self._counting = False
        loop.call_every(_CHECK_SECONDS, self._check)

    def _check(self) -> None:
        now, idle = monotonic(), self._loop.idle_seconds
        elapsed = now - self._checked
        saturated = idle - self._idle < _SATURATED_IDLE_SHARE * elapsed and len(self._devices) > 1
        if saturated:
            for name in self._devices:
                peer = self._peers[name]
                if self._counting and peer.arrivals > MAX_FRAMES_PER_SECOND * elapsed:
                    self._mute(peer)
                peer.arrivals = 0
        self._checked, self._idle, self._counting = now, idle, saturated

    def _mute(self, peer: Peer) -> None:
        def restore() -> None:
            self.muted.discard(peer.name)
            if self._peers.get(peer.name) is peer:
                peer.listen()

        log.warning("%s floods the gateway and is muted for %d s", peer.name, _MUTE_SECONDS)
        self.muted.add(peer.name)
        peer.ignore()
        self._loop.call_later(_MUTE_SECONDS, restore)
