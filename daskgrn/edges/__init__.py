"""From stored scores to ranked edges: selection, sorting and export."""
