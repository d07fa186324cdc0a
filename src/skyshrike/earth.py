"""The Earth as a sphere, which errs by under 1% over the distances that a drone flies."""

METRES_PER_DEGREE = 111_195.0  # of latitude; of longitude, times the latitude's cosine
