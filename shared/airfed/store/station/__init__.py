"""`station.db`, which a station's four services share. `schema` lists its tables."""
