"""The results of Chan, Stumpf and Babtie (2017), redrawn with daskgrn."""
