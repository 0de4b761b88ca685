"""The Zarr run: its layout, and the checksums and receipts that keep it whole."""
