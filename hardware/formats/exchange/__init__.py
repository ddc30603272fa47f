"""Calibration files of other tools: OpenCV, NumPy, ROS and Kalibr."""
