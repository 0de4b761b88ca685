"""Gene regulatory networks from single-cell data."""
