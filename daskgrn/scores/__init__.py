"""Scores of gene pairs: arrays in, arrays out."""
