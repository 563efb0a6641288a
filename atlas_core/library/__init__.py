"""`Atlas` and `AsyncAtlas`. The logic is async; the blocking one runs it on a background loop."""
