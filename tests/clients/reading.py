"""Running a log reader over records, as the writer does."""

import copy
import json
import random

from think_tui.clients.entries import Text, Usage


def read(reader, records):
    """The entries, which must be the same whether or not the memory goes through JSON between records."""
    kept, reloaded, found = {}, {}, []
    for record in records:
        entries = reader.entries(record, kept)
        assert entries is not None, record
        assert entries == reader.entries(record, reloaded)
        reloaded = json.loads(json.dumps(reloaded, sort_keys=True))
        found += entries
    return found


def of(kind, entries):
    """One entry for each key: the last."""
    return list({each.key: each for each in entries if isinstance(each, kind)}.values())


def texts(entries, kind="prompt"):
    return [each.text for each in of(Text, entries) if each.kind == kind]


def input_tokens(entries):
    return sum(each.input for each in of(Usage, entries))


def mangled(records, seed):
    """The records, each with one value somewhere in it swapped for one of another shape."""
    chance = random.Random(seed)
    for record in copy.deepcopy(records):
        places, holders = [], [record]
        for holder in holders:
            for key in holder if isinstance(holder, dict) else range(len(holder)):
                places.append((holder, key))
                if isinstance(holder[key], dict | list):
                    holders.append(holder[key])
        holder, key = chance.choice(places)
        holder[key] = chance.choice([None, True, -1, 10**400, 1.5, "", "x", [], {}, [None, [], {}], {"a": []}])
        yield record
