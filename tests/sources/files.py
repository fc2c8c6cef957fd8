import polars as pl

from fastscore import sources


def put(path, content=None):
    """Write bytes as they are, and columns as Parquet."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, bytes):
        path.write_bytes(content)
    else:
        pl.DataFrame({"x": [1]} if content is None else content).write_parquet(path)
    return path


def listed(root, *paths, **read):
    return [file.path.removeprefix(f"{root}/") for file in sources.list_files(paths or root, read)]


def rows(data, **read):
    return pl.concat(sources.Scans(data, read=read).values(), how="diagonal").collect()
