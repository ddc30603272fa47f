"""`eyeshine explore`: one case, live, in a web page."""
