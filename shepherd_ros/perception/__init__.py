"""From images and scans to tracked animals."""
