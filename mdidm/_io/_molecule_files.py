"""Find the records of an SDF file or a table of SMILES, before RDKit parses them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mdidm._drafts import Draft, Reading, columns, words
from mdidm._errors import InputError
from mdidm._io._cells import is_number, values
from mdidm._io._files import File, stem, suffix
from mdidm._io._graph_tables import LABEL_HEADING
from mdidm._io._headings import column_names, endpoints, smiles_headings
from mdidm._io._table import Table, parse_table
from mdidm._text import shown

SMI_SUFFIXES = ("smi", "smiles", "ism", "cxsmiles")
_NAMES = ("name", "iupac name", "iupac", "title", "compound id", "mol id", "id", "drug id")
_CORE = r"(?:Cl|Br|[BCNOPSFIbcnops]|\[[^\[\]\s]{1,20}\]|->|<-|[-=#$:/\\().%*\d])+"
_SMILES = re.compile(rf"{_CORE}( \|.*\|)?")
#: A chain, a branch, a bond or a ring of carbon, which names such as "CO" and "SN1" lack.
_CARBON = re.compile(r"[Cc]\(|C=[CON]|c1c|C#[CN]|C1CC|^CC[CON]")
#: How many rows tell what a column holds.
_SAMPLE = 50


def _draft(texts: Sequence[str], **fields: Any) -> Draft:
    none = np.zeros(0, dtype=np.int64)
    return Draft([0] * len(texts), none, none, molecules=texts, **fields)


def read_sdf(file: File, reading: Reading) -> list[Draft]:
    """Return the records of an SDF file. Its fields are mostly descriptors, and no labels."""
    blocks = re.split(r"(?m)^\$\$\$\$.*\n?", file.text)
    if not blocks[-1].strip():
        blocks.pop()
    elif "M  END" not in blocks[-1]:
        raise InputError(f"The file is cut short in record {len(blocks)}.")
    rows = range(len(blocks))
    draft = _draft(blocks, format="SDF", rows=rows, lines=range(1, len(blocks) + 1))
    fields = [dict(re.findall(r"(?m)^>[^<\n]*<([^>\n]+)>.*\n(.*)", block)) for block in blocks]
    for key, texts in columns(fields).items():
        cells = [(text or "").strip() for text in texts]
        draft.attributes[key] = values(cells, ",", Reading({"decimal": "."}))
    draft.label_columns = [key for key in draft.attributes if LABEL_HEADING.fullmatch(words(key))]
    draft.names = draft.graph_ids = [block.partition("\n")[0].strip() for block in blocks]
    if not all(draft.names):
        name = stem(file.name)
        draft.names = [f"{name} {row}" for row in rows] if len(rows) > 1 else [name]
    return [draft]


def read_spaced_smiles(file: File, reading: Reading) -> list[Table]:
    """Return the table of a file in which spaces end the SMILES, whatever commas come later."""
    head = file.head
    declared = suffix(file.name) in SMI_SUFFIXES or re.search(rf"(?m)^{_CORE} \|[^\s|]+\|", head)
    if not declared or re.search(r"(?m)^[^\s,;|]+( \|[^|]*\|)?[\t,;|]", head):
        return []
    return [table for table in [parse_table(file.text, reading, " ")] if len(table)]


def _smiles_in(texts: Sequence[str]) -> list[str]:
    return [text for text in texts if _SMILES.fullmatch(text) and not is_number(text)]


def _are_smiles(texts: Sequence[str], declared: bool) -> bool:
    """Return whether most texts are SMILES. Unless the file says so, one must show carbon."""
    found = _smiles_in(texts)
    mostly = 2 * len(found) > sum(map(bool, texts))
    return mostly and (declared or any(map(_CARBON.search, found)))


def _find_by_content(table: Table, is_smi: bool) -> tuple[Table, list[int]]:
    """Return the table, below its first row if that is a header, and its columns of SMILES."""
    first = table.header or table.row(0)
    sample = table[:_SAMPLE]
    if is_smi and _are_smiles(sample.column(0), declared=True):
        found = [0]
    else:
        body = sample if table.header or len(table) == 1 else sample[1:]
        found = [i for i in range(len(first[:200])) if _are_smiles(body.column(i), is_smi)]
    is_ragged = is_smi and table.delimiter == " " and table.widths.min() < table.widths.max()
    if table.header or is_ragged or not found or any(map(is_number, first)):
        return table, found  # in a ragged file, an odd first line is a bad record
    heading = first[found[0]]
    is_word = re.fullmatch(r"[^\W\d][\w .-]*", heading) and not _smiles_in(heading.split()[:1])
    return (table.with_header() if is_word else table), found


def _with_whole_names(table: Table, is_smi: bool) -> Table:
    """Return lines of words as a SMILES string, a name that may hold spaces, and other columns."""
    lines = [" ".join(row) for row in table.rows]
    header = table.header
    if len(header) == 1 or not (header or is_smi or 2 * (table.widths > 1).sum() >= len(table)):
        return table.with_rows([[line] for line in lines], header)  # "CC O" is a slip, not ethane
    rows = [re.findall(r"^\S+ \|\S*\||\S+", line) or [""] for line in lines]  # with CXSMILES' bars
    headed = [index for index, cell in enumerate(header) if re.search("name|title|id", words(cell))]
    column = headed[-1] if headed else len(header) + 1 if header else 1
    after = max(len(header) - column - 1, 0)  # how many columns follow the name
    while not header and all(len(x) > after + 2 and is_number(x[-1 - after]) for x in rows):
        after += 1
    for row in rows:
        if len(row) - after > column:
            row[column : len(row) - after] = [" ".join(row[column : len(row) - after])]
    return table.with_rows(rows, header)


def _name_column(table: Table, column: int, is_smi: bool) -> int:
    """Return the column of the molecules' names, or else `column`, which holds the SMILES."""
    if table.header:
        plain = list(map(words, table.header))
        return next((plain.index(key) for key in _NAMES if key in plain), column)
    second = table[:_SAMPLE].column(1)
    are_ids = is_smi and all(map(str.isdecimal, second)) and 3 < len(second) == len(set(second))
    is_text = any(text and not is_number(text) for text in second)
    has_names = column == 0 and (is_smi or table.delimiter == " ") and (are_ids or is_text)
    return 1 if has_names else column


def read_smiles(table: Table, reading: Reading) -> Draft | None:
    """Return the records of a table of molecules, or None for any other table."""
    is_smi = suffix(table.name) in SMI_SUFFIXES
    headed = smiles_headings(table.header, reading)
    if headed and not len(table):
        raise InputError("There are no molecules below the header.")
    found = [index for index in headed if _smiles_in(table[:_SAMPLE].column(index))]
    found.sort(key=lambda index: "smiles" not in words(table.header[index]).split())
    if endpoints(table.header) and "smiles" not in reading.options:
        of_ends = endpoints([words(table.header[i]).replace("smiles", "") for i in found])
        if of_ends or not found or reading.options.keys() & {"ends", "layout"}:
            return None
        reading.note("Each row is a molecule. For edges, set the option layout to 'edges'.")
    is_named = bool(found)
    if not found and len(table):
        table, found = _find_by_content(table, is_smi)
    if not found:
        return None
    if table.delimiter == " " and found[0] == 0:
        table = _with_whole_names(table, is_smi)
    width = table.widths.max() if table.delimiter == " " else table.lengths[0]
    names = column_names(table.header) or [f"column {index + 1}" for index in range(width)]
    table.check_width(len(names))
    offered = [names[index] for index in found]
    chosen = offered[0]
    if len(offered) > 1 or "smiles" in reading.options:
        likely = offered[:1] if is_named else offered
        chosen = reading.choose_column("smiles", "Which are the molecules?", likely, offered, names)
    if chosen == "none":
        return None
    if len(offered) > 1 or not is_named:
        reading.note(f"The molecules are the SMILES in {shown(chosen)}.")
    texts = table.column(names.index(chosen))
    titles = _name_column(table, names.index(chosen), is_smi)
    draft = _draft(texts, format="SMILES", file=table.name, lines=table.lines.tolist())
    draft.names = [name or text for name, text in zip(table.column(titles), texts, strict=True)]
    draft.rows = (np.arange(len(texts)) + np.searchsorted(table.skipped, table.lines)).tolist()
    for index, name in enumerate(names):
        if name:
            draft.attributes[name] = values(table.column(index), table.delimiter, reading)
    spent = [chosen] if table.header else [chosen, names[titles]]
    return replace(draft, label_columns=[name for name in draft.attributes if name not in spent])
