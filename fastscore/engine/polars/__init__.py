"""Every kind of node as a Polars expression."""
