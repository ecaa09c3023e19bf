"""Keeps each result in a JSON file of its own, so that it is measured once."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path


class NotMeasured(Exception):
    pass


@dataclass(frozen=True)
class Cache:
    folder: Path

    def get(self, *key):
        path = self._path(key)
        if not path.exists():
            raise NotMeasured(", ".join(key))
        return json.loads(path.read_text())

    def ensure(self, *key, measure):
        """Stores what `measure()` returns, unless there is a result already."""
        path = self._path(key)
        if path.exists():
            return
        print("Measuring", ", ".join(key), file=sys.stderr, flush=True)
        text = json.dumps(measure(), indent=1)
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        partial.write_text(text)
        partial.replace(path)

    def forget(self, *key):
        self._path(key).unlink(missing_ok=True)

    def _path(self, key):
        return self.folder / ("/".join(key).replace(" ", "-") + ".json")
