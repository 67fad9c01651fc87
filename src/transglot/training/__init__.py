"""Building corpora, training models and exporting them. Needs the `train` extra."""
