"""Write one table to testdata/tables with pandas, Polars, pyarrow, NumPy, openpyxl and XlsxWriter.

    python testdata/oracle/tables.py

expected.json contains the cells of each column, computed from the Python values before
serialization, and the column names of each file.
"""

import datetime as dt
import json
from decimal import Decimal
from pathlib import Path
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

OUTPUT_DIRECTORY = Path(__file__).parent.parent / "tables"
ROW_COUNT = 70
BASIC_COLUMNS = ["id", "score", "flag", "count", "arm", "big"]
columns_by_file: dict[str, list[str]] = {}


def insert_nulls(values: list[Any], period: int) -> list[Any]:
    return [None if i % period == 2 else value for i, value in enumerate(values)]


def build_table() -> Any:
    rng = np.random.default_rng(0)
    scores = rng.normal(size=ROW_COUNT) * 10.0 ** rng.integers(-9, 9, ROW_COUNT)
    integers = rng.integers(-(10**6), 10**6, ROW_COUNT).tolist()
    days = [dt.date(1969, 12, 1) + dt.timedelta(days=9 * i) for i in range(ROW_COUNT)]
    times = [dt.datetime(1969, 12, 31) + dt.timedelta(hours=5 * i) for i in range(ROW_COUNT)]  # noqa: DTZ001
    arms = ["rules", "Zürich", 'a, "b"; c', "None", "two\nlines"]
    return pa.table(
        {
            "id": pa.array(range(ROW_COUNT), pa.int64()),
            "score": pa.array(insert_nulls(scores.tolist(), 9)),
            "flag": pa.array(insert_nulls([i % 3 == 0 for i in range(ROW_COUNT)], 11)),
            "count": pa.array(insert_nulls(integers, 4), pa.int32()),
            "arm": pa.array(insert_nulls([arms[i % 5] for i in range(ROW_COUNT)], 13)),
            "big": pa.array([2**53 - 40 + i for i in range(ROW_COUNT)], pa.int64()),
            "single": pa.array(scores.astype("f4")),
            "half": pa.array(np.linspace(-0.001, 0.001, ROW_COUNT).astype("f2")),
            "tiny": pa.array([i - 30 for i in range(ROW_COUNT)], pa.int8()),
            "unsigned": pa.array([2**32 - 1 - i for i in range(ROW_COUNT)], pa.uint32()),
            "hash": pa.array([2**64 - 1 - i for i in range(ROW_COUNT)], pa.uint64()),
            "price": pa.array([Decimal(i) / 100 for i in integers], pa.decimal128(9, 2)),
            "wide": pa.array(
                [Decimal(i) * Decimal("1234567.890123456789") for i in integers],
                pa.decimal128(38, 12),
            ),
            "day": pa.array(insert_nulls(days, 7)),
            "time": pa.array(times, pa.timestamp("us")),
            "uuid": pa.array([UUID(int=i % 4 * 3**70).bytes for i in range(ROW_COUNT)], pa.uuid()),
        }
    )


def to_expected_cell(name: str, value: Any) -> Any:
    if value is None:
        return None
    if name in ("arm", "big", "hash", "day", "time", "uuid"):
        return str(value).removesuffix(" 00:00:00")
    return float(value)


def register_file(name: str, columns: list[str]) -> Path:
    columns_by_file[name] = columns
    return OUTPUT_DIRECTORY / name


def write_frames(table: Any) -> None:
    frame = table.select(BASIC_COLUMNS).to_pandas(types_mapper={pa.int32(): pd.Int32Dtype()}.get)
    frame.to_csv(register_file("pandas.csv", BASIC_COLUMNS))
    frame.to_csv(
        register_file("pandas-excel.csv", BASIC_COLUMNS),
        sep=";",
        decimal=",",
        encoding="utf-8-sig",
        lineterminator="\r\n",
    )
    frame.to_csv(
        register_file("pandas-utf16.txt", BASIC_COLUMNS),
        sep="\t",
        encoding="utf-16",
        index=False,
        quoting=1,
    )
    frame.to_csv(
        register_file("pandas.tsv.gz", BASIC_COLUMNS),
        sep="\t",
        na_rep="NA",
        compression={"method": "gzip", "mtime": 0},
    )
    # to_json rounds floats.
    frame.to_json(
        register_file("pandas.jsonl", [c for c in BASIC_COLUMNS if c != "score"]),
        orient="records",
        lines=True,
    )
    frame.astype({"arm": "category"}).to_parquet(register_file("pandas.parquet", BASIC_COLUMNS))
    polars = pl.DataFrame(table.drop(["uuid", "half"]))
    polars.select(BASIC_COLUMNS).write_csv(register_file("polars.csv", BASIC_COLUMNS))
    polars.select(BASIC_COLUMNS).write_ndjson(register_file("polars.jsonl", BASIC_COLUMNS))
    polars.with_columns(pl.col("arm").cast(pl.Categorical)).write_parquet(
        register_file("polars.parquet", polars.columns)
    )


def write_parquet(table: Any) -> None:
    def write_file(name: str, columns: list[str], **options: Any) -> None:
        pq.write_table(
            table.select(columns),
            register_file(f"{name}.parquet", columns),
            store_schema=False,
            **options,
        )

    for codec in ("none", "gzip", "brotli", "lz4", "zstd"):
        write_file(codec, ["score", "arm"], compression=codec, write_page_checksum=True)
    write_file("types", table.column_names)
    write_file(
        "legacy",
        ["time", "price"],
        use_deprecated_int96_timestamps=True,
        store_decimal_as_integer=True,
    )
    small_page_options = {
        "row_group_size": 40,
        "data_page_size": 1,
        "write_batch_size": 16,
        "write_statistics": False,
    }
    write_file("pages", BASIC_COLUMNS, dictionary_pagesize_limit=20, **small_page_options)
    write_file(
        "version2",
        BASIC_COLUMNS,
        data_page_version="2.0",
        use_dictionary=False,
        **small_page_options,
    )
    deltas = dict.fromkeys(["id", "count", "big", "hash"], "DELTA_BINARY_PACKED")
    for name, encodings in {
        "delta": deltas | {"arm": "DELTA_BYTE_ARRAY", "wide": "DELTA_BYTE_ARRAY"},
        "split": dict.fromkeys(["score", "single", "count"], "BYTE_STREAM_SPLIT")
        | {"arm": "DELTA_LENGTH_BYTE_ARRAY"},
    }.items():
        write_file(name, list(encodings), use_dictionary=False, column_encoding=encodings)
    nested = pa.table(
        {
            "list": [[1, 2]] * ROW_COUNT,
            "struct": [{"a": 1, "b": {"c": 2}}] * ROW_COUNT,
            "id": table["id"],
        }
    )
    required = nested.schema.set(2, pa.field("id", pa.int64(), nullable=False))
    pq.write_table(nested.cast(required), register_file("nested.parquet", ["id"]))


def write_arrays(table: Any) -> None:
    types = {"id": ">i2", "single": "<f4", "big": "<i8", "hash": "<u8", "time": ">U19"}
    columns = [
        [str(to_expected_cell(n, v)) if n == "time" else v for v in table[n].to_pylist()]
        for n in types
    ]
    np.save(
        register_file("records.npy", list(types)),
        np.array(list(zip(*columns, strict=True)), dtype=list(types.items())),
    )
    cube = np.arange(24).reshape(2, 3, 4)
    for name in ("<f4", ">f4", "<f2", ">f8", "<i8", "u1"):
        label = name.replace("<", "").replace(">", "big-")
        np.save(OUTPUT_DIRECTORY / f"cube-{label}.npy", cube.astype(name))
    np.save(OUTPUT_DIRECTORY / "cube-fortran.npy", np.asfortranarray(cube, "f4"))
    np.save(OUTPUT_DIRECTORY / "matrix.npy", cube.reshape(8, 3).astype("f8"))
    np.save(OUTPUT_DIRECTORY / "matrix-fortran.npy", np.asfortranarray(cube.reshape(8, 3), ">i4"))
    np.save(OUTPUT_DIRECTORY / "objects.npy", np.array([{}, None]))


def write_containers(table: Any) -> None:
    frame = table.select(BASIC_COLUMNS).to_pandas(types_mapper={pa.int32(): pd.Int32Dtype()}.get)
    for suffix in ("zip", "bz2"):
        frame.to_csv(register_file(f"pandas.csv.{suffix}", BASIC_COLUMNS))
    with pa.CompressedOutputStream(register_file("polars.jsonl.zst", BASIC_COLUMNS), "zstd") as out:
        out.write((OUTPUT_DIRECTORY / "polars.jsonl").read_bytes())
    frame.astype({"arm": "category"}).to_feather(register_file("pandas.feather", BASIC_COLUMNS))
    polars = pl.DataFrame(table.drop(["uuid", "half"]))
    polars.write_ipc(register_file("polars.arrow", polars.columns), compression="zstd")
    flat = table.drop(["uuid"])
    with pa.ipc.new_stream(register_file("stream.arrow", flat.column_names), flat.schema) as stream:
        stream.write_table(flat, max_chunksize=30)
    # A workbook stores numbers with 16 significant digits.
    sheet_columns = ["id", "flag", "count", "arm", "day", "time"]
    for engine in ("openpyxl", "xlsxwriter"):
        path = register_file(f"{engine}.xlsx", sheet_columns)
        table.select(sheet_columns).to_pandas().to_excel(path, engine=engine)
    arrays = {name: table[name].to_numpy() for name in ("id", "score", "single", "big")}
    np.savez_compressed(register_file("columns.npz", list(arrays)), **arrays)


def main() -> None:
    OUTPUT_DIRECTORY.mkdir(exist_ok=True)
    table = build_table()
    write_frames(table)
    write_parquet(table)
    write_arrays(table)
    write_containers(table)
    expected = {
        "writers": {module.__name__: module.__version__ for module in (np, pd, pl, pa)},
        "files": columns_by_file,
        "columns": {
            name: [to_expected_cell(name, v) for v in table[name].to_pylist()]
            for name in table.column_names
        },
    }
    (OUTPUT_DIRECTORY / "expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main()
