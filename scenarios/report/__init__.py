"""What `eyeshine validate` writes: report.html, results.json and junit.xml."""
