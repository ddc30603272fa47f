"""Calibration files of other tools: OpenCV YAML and XML, ROS camera_info, Kalibr chains."""
