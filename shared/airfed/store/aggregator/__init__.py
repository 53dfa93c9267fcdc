"""`aggregator.db`, the record of every run. `schema` lists its tables."""
