"""Readers of matrices, lists and tables, and writers of edge files."""
