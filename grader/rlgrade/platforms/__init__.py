"""Each learning platform's download, roster and upload."""
