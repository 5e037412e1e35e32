"""Small files to read, and a plain view of what was read."""

import json

import openpyxl
import pytest


@pytest.fixture
def save(tmp_path):
    """Write text, bytes, JSON or (for .xlsx) sheets of rows, and give the path."""

    def write(contents, name="answers.csv"):
        path = tmp_path / name
        if name.endswith(".xlsx") and not isinstance(contents, bytes):
            book = openpyxl.Workbook()
            book.remove(book.active)
            for title, rows in (contents if type(contents) is dict else {"one": contents}).items():
                sheet = book.create_sheet(title)
                for row in rows:
                    sheet.append(row)
            book.save(path)
        else:
            text = contents if isinstance(contents, str | bytes) else json.dumps(contents)
            path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    return write


@pytest.fixture(scope="session")
def rows():
    """The rows of some answers or of a DataFrame, as a sorted list of tuples."""

    def listed(table):
        table = getattr(table, "answers", table)
        table = table.to_frame() if hasattr(table, "n_tasks") else table
        return sorted(map(tuple, table.astype(object).fillna("").to_numpy().tolist()))

    return listed
