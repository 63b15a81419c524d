"""Each kind of input, as a subject and a stream of moments."""
