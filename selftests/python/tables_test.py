#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""bloomctl finds the records and keys that Python's csv and json find, in seeded random files."""
import csv
import io
import json
import random
from collections.abc import Hashable, Iterable
from subprocess import run

from support import TOP, TestCase, main

FILES = 150
PIECES = ["a", "b", "Z", "7", "é", "\U0001f600", "#", ";", ",", "\t", '"', '""', "//", "\\",
          "x y", "{", "'", "\0"]
BREAKS = ["\n", "\r\n", "\n\n"]


def text(rng: random.Random, pieces: list[str]) -> str:
    return "".join(rng.choices(pieces, k=rng.randrange(5)))


def firsts(records: Iterable[str], keys: Iterable[Hashable]) -> str:
    first: dict[Hashable, str] = {}
    for record, key in zip(records, keys, strict=True):
        first.setdefault(key, record)
    return "".join(first.values())


def is_like_rows(record: str, separator: str, columns: int) -> bool:
    """Such a record cannot be told from rows with stray quotes, and files.sh tests those."""
    lines = [line for line in record.split("\n") if line.strip("\r")]
    return len(lines) > 1 and all(line.count(separator) >= columns - 1 for line in lines)


class Tables(TestCase):
    def check(self, data: str, expected: str, *options: str) -> None:
        done = run([TOP / "build/bloomctl", "uniq", "-n", "999", *options],
                   input=data.encode(), capture_output=True)
        self.assertEqual((done.returncode, done.stderr, done.stdout.decode()), (0, b"", expected),
                         (options, data))

    def test_csv(self) -> None:
        for seed in range(FILES):
            rng = random.Random(seed)
            separator, ending = rng.choice(",;\t"), rng.choice(["\n", "\r\n"])
            quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
            names = [f"name {number}" for number in range(rng.randrange(2, 6))]
            cells = [text(rng, PIECES + BREAKS) for _ in range(8)]
            records = []
            for row in [names] + [rng.choices(cells, k=len(names)) for _ in range(40)]:
                out = io.StringIO()
                csv.writer(out, delimiter=separator, lineterminator=ending, quoting=quoting).writerow(row)
                # A line with nothing but blanks is spacing.
                if out.getvalue().strip() and not is_like_rows(out.getvalue(), separator, len(names)):
                    records.append(out.getvalue())
            data = "".join(records)
            picked = rng.sample(range(len(names)), rng.randrange(1, 3))
            rows = list(csv.reader(io.StringIO(data, newline=""), delimiter=separator))[1:]
            keys = [tuple(row[i].replace("\r\n", "\n").strip() for i in picked) for row in rows]
            expected = records[0] + firsts(records[1:], keys)
            by_name = ",".join(rng.choice([str.upper, str.lower])(names[i]) for i in picked)
            self.check(data, expected, "--header", "--field", by_name)
            self.check(data, expected, "--header", "--field", by_name, "--comments")
            by_number = ",".join(str(i + 1) for i in picked)
            self.check(data, expected, "--header", "--field", by_number, "-t", separator)

    def test_json_lines(self) -> None:
        for seed in range(FILES):
            rng = random.Random(seed)
            values = [text(rng, PIECES + BREAKS + [" "]) for _ in range(8)]
            values += [2**63 + 1, 2**63 + 2, 0.1, True, [1, "a"]]
            records = []
            for _ in range(40):
                members = [("a", rng.choice(values)), ("b", {"c": rng.choice(values), "a": None}),
                           ("d.e", rng.choice(values)), ("f", float("nan"))]
                rng.shuffle(members)
                record = json.dumps(dict(members), ensure_ascii=rng.random() < 0.5,
                                    separators=rng.choice([(",", ":"), (", ", ": ")]))
                records.append(record + rng.choice(["\n", "\r\n"]))
            found = [{"a": item["a"], "b.c": item["b"]["c"], "d.e": item["d.e"]}
                     for item in map(json.loads, records)]
            picked = rng.sample(sorted(found[0]), rng.randrange(1, 3))
            keys = [tuple(repr(item[name]) for name in picked) for item in found]
            self.check("".join(records), firsts(records, keys), "--field", ",".join(picked))

    def test_a_skimmed_line_means_what_it_does_to_json_c(self) -> None:
        """A tab after the first brace leaves a line to json-c, so each line has a twin to compare with."""
        def uniq(lines: Iterable[str], field: str) -> str:
            done = run([TOP / "build/bloomctl", "uniq", "--skip-bad", "--field", field],
                       input="".join(lines), capture_output=True, text=True, check=True)
            return done.stdout.replace("{\t", "{")

        rng = random.Random(1)
        lines = []
        for number in range(20000):
            value = rng.choice([f'"caf\u00e9 number {number}"', f'"\\/{number}"', number, -number,
                                10**19 + number,
                                2 * 10**19 + number, f"{number}.0", "-0", 0])
            members = [f'"a": {{"b": {value}}}', f'"c":{value}', '"d": [-1.5e+3, null, {"c": true}, []]',
                       '"e": "\\"\\u00e9"', *rng.choice([[], [], ['"a.b": 1', '"c": 2'], ['"\\u0063": 3']])]
            line = list(", ".join(rng.sample(members, len(members))) + "}")
            if number % 3 == 0:
                at = rng.randrange(len(line))
                line[at:at + rng.randrange(2)] = rng.choice(["", *'{}[]",:\\0.-eu x\x01'])
            lines.append("{" + "".join(line) + "\n")
        twins = ["{\t" + line[1:] for line in lines]
        for field in "c", "a.b":
            expected = uniq(twins, field)
            self.assertGreater(expected.count("\n"), 5000)
            self.assertTrue(uniq(lines, field) == expected)
            self.assertTrue(uniq(twins + lines, field) == expected)


if __name__ == "__main__":
    main()
