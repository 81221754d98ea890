# 10.0.2.2 is the host's loopback, as an emulated board sees it.
METER_PORT = 1  # the UART
METER_BAUD = 9600
METER_UNIT = 1
PUMP_HOST, PUMP_PORT = "10.0.2.2", 5020
PUMP_UNIT = 1
PUMP_TIMEOUT_S = 3
TANK_CHANNEL = 0
TANK_FULL_VOLTS = 3.3
PROBE_PIN = 4
BATTERY_BUS, BATTERY_BITRATE, BATTERY_FRAME = 1, 500_000, 0x356
BROKER_HOST, BROKER_PORT = "10.0.2.2", 1883
TOPIC = "gateway"
PERIOD_MS = 1000  # between readings, and between attempts after a failure
STALE_MS = 5000
