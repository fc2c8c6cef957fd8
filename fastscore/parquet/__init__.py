"""Parquet files below the level of values: footers, checksums, and column chunks copied as they are.

No page is decoded or encoded here. Apache Thrift reads and writes every structure.
"""
