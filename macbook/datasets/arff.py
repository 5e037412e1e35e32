"""ARFF files."""

from pathlib import Path
from xml.etree import ElementTree

import arff
import numpy as np

from macbook.datasets.containers import MultiLabelData


def read_arff(path: Path) -> MultiLabelData:
    """A Mulan ARFF file, whose labels the XML file beside it names."""
    contents = arff.loads(path.read_text(encoding="utf-8"))
    tree = ElementTree.parse(next(path.parent.glob("*.xml")))
    names = [label.attrib["name"] for label in tree.iterfind(".//{*}label")]
    is_label = np.array([name in names for name, _ in contents["attributes"]])
    values = np.array(contents["data"], dtype=float)
    ordered = tuple(name for name, _ in contents["attributes"] if name in names)
    return MultiLabelData(path.stem, values[:, ~is_label], values[:, is_label], ordered)
