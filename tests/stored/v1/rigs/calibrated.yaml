format_version: 1
calibration: ../recording/calibration.json
