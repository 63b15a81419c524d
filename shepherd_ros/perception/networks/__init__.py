"""Neural detectors, all run by OpenCV alone."""
