HEATER_PIN = "GPIO3_IO16"
TARGET_CELSIUS = 20.0  # until it is set from the page
BAND_CELSIUS = 0.5  # on this far below the target, and off this far above
PERIOD_MS = 1000
READINGS_PER_RECORD = 10  # a change of the heater is recorded at once
RECORDS_SHOWN = 720
DAYS_KEPT = 400
WATCHDOG_MS = 20_000
