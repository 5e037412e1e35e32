"""What a crowd must offer in order to join the loop."""

from typing import Any, Protocol

from macbook.arrays import Ints


class Crowd(Protocol):
    """Something that answers queries. It may have a state, as each run gets a copy of its own."""

    @property
    def n_workers(self) -> int:
        """How many workers there are."""

    @property
    def available(self) -> Any:
        """Who can be asked about which task, as bool (n_tasks, n_workers), or None for anyone."""

    def answer(self, task: Ints, label: Ints, worker: Ints) -> Ints:
        """The class code for each query, or -1 to decline it; all shapes (n_queries,).

        In multi-label work the codes are 0 for no and 1 for yes.
        """
