"""The few hot kinds of node as loops over arrays, in the middle of a Polars query.

Polars passes over a batch for each comparison and each addition, and plans every expression anew for each query.
A loop does all of an item's work in one pass. A card's numbers and words are its arguments, and are never compiled.
"""
