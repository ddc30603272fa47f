"""Files: recordings, images, video, bags, tables and other tools' calibrations."""
