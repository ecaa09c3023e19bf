"""Where each result is cached, how it is measured, and how results compare."""

from dataclasses import dataclass
from functools import partial

import ablation
import experiments
import measures
import peers
import text
from cache import Cache

PARTS = ("peers", "splits", "paper", "hidden", "text", "ablation")


@dataclass(frozen=True)
class Cell:
    """One measure on one set, in per cent."""

    measure: str
    ours: float
    peers: dict

    @property
    def best_peer(self):
        return max(self.peers, key=lambda name: measures.merit(self.measure, self.peers[name]))

    @property
    def digits(self):
        return 2 if self.measure == "hamming_loss" else 1

    @property
    def lead(self):
        """Over the best peer, at the precision that the page shows."""
        ours, best = (round(x, self.digits) for x in (self.ours, self.peers[self.best_peer]))
        return measures.merit(self.measure, ours - best)

    @property
    def lost(self):
        return self.lead < 0


class Results:
    def __init__(self, folder, program):
        self._program = program
        self._peers = Cache(folder / "peers")
        self._ours = Cache(folder / "hashcrbm" / program.checksum)

    def measure(self, part, data):
        """Runs whatever the cache lacks of one part on one set."""

        def ours(experiment, *case):
            run = partial(experiment, self._program, data, *case)
            self._ours.ensure(data.name, part, *map(str, case), measure=run)

        if part == "ablation" and data.name in ablation.SETS:
            for variant in ablation.variants_for(data.name):
                ours(ablation.measure, variant)
        elif data.name in text.SETS:
            if part == "text":
                ours(text.measure)
        elif part == "peers":
            for peer in peers.peers_for(data.name):
                self._peers.ensure(data.name, peer.name, measure=partial(peers.measure, peer, data))
        elif part == "splits":
            ours(experiments.standard_split)
        elif part == "paper" and data.name in experiments.PAPER_SETS:
            for fold in range(experiments.PAPER_FOLDS):
                ours(experiments.paper_fold, fold)
        elif part == "hidden" and data.name in experiments.HIDDEN_SETS:
            for written_as in experiments.HIDDEN_AS:
                ours(experiments.hidden_labels, written_as)

    def peers(self, name):
        return {peer.name: self._peers.get(name, peer.name) for peer in peers.peers_for(name)}

    def split(self, name):
        return self._ours.get(name, "splits")

    def paper(self, name):
        return [self._ours.get(name, "paper", str(fold)) for fold in range(experiments.PAPER_FOLDS)]

    def hidden(self, name, written_as):
        return self._ours.get(name, "hidden", written_as)

    def text(self, name):
        return self._ours.get(name, "text")

    def ablation(self, name):
        variants = ablation.variants_for(name)
        return {variant: self._ours.get(name, "ablation", variant) for variant in variants}

    def cell(self, name, measure):
        theirs = {
            variant: 100 * scores[measure]
            for result in self.peers(name).values()
            for variant, scores in result["scores"].items()
        }
        return Cell(measure, 100 * self.split(name)["scores"][measure], theirs)
