"""Serializes 60,000 records, parses them again and counts the words, three times over."""

import json
import re
from collections import Counter


def record(number: int) -> dict[str, object]:
    return {
        "id": number,
        "name": "user%d" % number,
        "tags": [str(number % 7), str(number % 13)],
        "geo": {"x": number / 2, "y": -number},
    }


records = [record(number) for number in range(60_000)]
for _ in range(3):
    document = json.dumps(records)
    parsed = json.loads(document)
    vocabulary = Counter(re.findall("[a-z]+", document))
print(len(parsed), len(vocabulary))
