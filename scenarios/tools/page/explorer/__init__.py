"""One case, live, in a web page."""
