"""The stages of a run, as blocked Dask tasks over the store."""
