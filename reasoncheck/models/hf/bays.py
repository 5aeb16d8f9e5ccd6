"""Where the keys of the running rows lie: in bays, each one call to an attention kernel."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from reasoncheck.models.drafting import Followers
from reasoncheck.models.hf.memory import Branches
from reasoncheck.models.hf.reply import TorchReply

_ROOM_STEP = 64

Needs = Callable[[TorchReply], int]


@dataclass(eq=False)
class Seated:
    """`context` holds the tokens past the trunk. All but its last have their keys stored."""

    reply: TorchReply
    context: Followers


@dataclass(eq=False)
class Bay:
    """Rows that share one rectangle of memory, so that each takes the room of the longest."""

    rows: list[Seated] = field(default_factory=list)
    branches: Branches = field(default_factory=Branches)

    def remove(self, leaving: Sequence[TorchReply]) -> None:
        """The last rows fill the gaps, so that those left stay side by side."""
        stays = [row.reply not in leaving for row in self.rows]
        count = sum(stays)
        gaps = [at for at in range(count) if not stays[at]]
        movers = [at for at in range(count, len(stays)) if stays[at]]
        for gap, mover in zip(gaps, movers, strict=True):
            self.rows[gap] = self.rows[mover]
        del self.rows[count:]
        if gaps:
            self.branches.move(movers, gaps)

    def fit(self, needs: Needs) -> None:
        rows, held = len(self.rows), self.branches
        capacity = _room(max(needs(row.reply) for row in self.rows))
        wasteful = 4 * rows * capacity < 3 * held.rows * held.capacity
        if wasteful or rows > held.rows or capacity > held.capacity:
            held.resize(rows, capacity)


class Bays:
    """One bay for all rows if `most` is None. Else a bay holds up to `most` rows of like length."""

    def __init__(self, most: int | None) -> None:
        self._most = most
        self._bays: list[Bay] = []

    def __iter__(self) -> Iterator[Bay]:
        return iter(self._bays)

    def memory(self, lengths: list[int]) -> int:
        """In tokens. Rows of like length may take up to one more step of room each."""
        rooms = list(map(_room, lengths))
        return sum(rooms) if self._most else len(rooms) * max(rooms)

    def rearrange(
        self, leaving: Sequence[TorchReply], arriving: Sequence[Seated], needs: Needs
    ) -> list[tuple[Branches, int]]:
        """Make room for one more pass, and give the place of each row that arrives."""
        for bay in self._bays if leaving else ():
            bay.remove(leaving)
        self._bays = [bay for bay in self._bays if bay.rows]
        for bay in [*self._bays]:
            while not self._may_share(bay.rows, needs):
                self._set_apart(bay, max(bay.rows, key=lambda row: needs(row.reply)))
        places = []
        for row in arriving:
            if not self._bays or not self._may_share([*self._bays[-1].rows, row], needs):
                self._bays.append(Bay())
            places.append((self._bays[-1].branches, len(self._bays[-1].rows)))
            self._bays[-1].rows.append(row)
        for bay in self._bays:
            bay.fit(needs)
        return places

    def _may_share(self, rows: Sequence[Seated], needs: Needs) -> bool:
        if not self._most:
            return True
        lengths = [needs(row.reply) for row in rows]
        return len(rows) <= self._most and max(lengths) - min(lengths) <= _ROOM_STEP

    def _set_apart(self, bay: Bay, row: Seated) -> None:
        self._bays.append(Bay([row], bay.branches.copy_of(bay.rows.index(row))))
        bay.remove([row.reply])


def _room(length: int) -> int:
    return length + -length % _ROOM_STEP
