"""Running a compiled step over a stream."""
