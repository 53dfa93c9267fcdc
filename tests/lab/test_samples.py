"""Files as people have downloaded them, and then saved them again."""

import csv
import gzip
import io
import json
import re

import pytest

from airfed.errors import InputError
from tests.support.needs import outside_data
from tests.support.running import count, in_process, query

# What the message for each refused sample must name.
CAUSES = {
    "purpleair_error_reply.csv": "no header.*error reply",
    "spreadsheet_damaged.csv": "line 2: 'Mrz 81'.*numbers into dates",
    "openaq_all_missing.csv": "every value.*missing.*-999",
    "airgradient_daily.csv": "hourly or finer",
    "own_logger.txt": "could be swapped.*--time-format",
    "airnow.csv": "--timezone",
}


def rows_of(text):
    return list(csv.reader(io.StringIO(text), delimiter=";" if ";" in text[:99] else ","))


def written(rows, **form):
    csv.writer(text := io.StringIO(), **form).writerows(rows)
    return text.getvalue().encode()


def with_decimal_commas(text):
    def local(cell):
        return cell.replace(".", ",") if re.fullmatch(r"-?\d+\.\d+", cell) else cell

    return written([list(map(local, row)) for row in rows_of(text)], delimiter=";")


def untidy(text):
    header, *rows = rows_of(text)
    header = [cell.upper() for cell in header]
    rows = [["My sensor"], [], header, *rows[:9], [""] * len(header), header, *rows[9:], []]
    return written(rows, delimiter="\t", quoting=csv.QUOTE_ALL)


SAVED = {
    "as downloaded": str.encode,
    "on Windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "in a Windows code page": lambda text: text.encode("cp1252", "replace"),
    "with decimal commas": with_decimal_commas,
    "untidily": untidy,
    "backwards, gzipped": lambda text: written(rows_of(text)[:1] + rows_of(text)[:0:-1]),
}


def entries(key):
    found = json.loads(outside_data("samples/expected.json").read_text())
    chosen = [entry for entry in found if key in entry]
    assert chosen
    return chosen


def load(entry, way, folder):
    files = []
    for name in entry["files"]:
        data = SAVED[way](outside_data(f"samples/{name}").read_text())
        files.append(folder / (name + ".gz" * ("gzipped" in way)))
        files[-1].write_bytes(gzip.compress(data) if "gzipped" in way else data)
    database = folder / f"{entry['files'][0]}.db"
    in_process("import", *files, "--db", database, *entry["args"])
    return database


@pytest.mark.parametrize("way", SAVED)
def test_every_sample_gives_its_known_hour(tmp_path, way):
    for entry in entries("values"):
        sql = f"SELECT {', '.join(entry['values'])} FROM hourly WHERE time = ?"

        (row,) = query(load(entry, way, tmp_path), sql, entry["hour"])

        assert list(row) == pytest.approx(list(entry["values"].values()), abs=0.0051), entry


@pytest.mark.parametrize("way", ["as downloaded", "on Windows"])
def test_every_unusable_sample_is_refused_with_its_cause(tmp_path, way):
    for entry in entries("refused"):
        (name,) = entry["files"]

        with pytest.raises(InputError, match=CAUSES[name]):
            load(entry, way, tmp_path)

        assert count(tmp_path / f"{name}.db", "readings") == 0
