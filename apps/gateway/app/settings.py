"""What `os.getenv` reads differs among boards, and comes from settings.toml on each one's card."""

import os

import network

# 10.0.2.2 is the host's loopback, as an emulated board sees it.
METER_PORT = 1  # the UART
METER_BAUD = 9600
METER_UNIT = 1
PUMP_HOST, PUMP_PORT = os.getenv("PUMP_HOST", "10.0.2.2"), 5020
PUMP_UNIT = 1
PUMP_TIMEOUT_S = 3
TANK_CHANNEL = 0
TANK_FULL_VOLTS = 3.3
PROBE_PIN = 4
BATTERY_BUS, BATTERY_BITRATE, BATTERY_FRAME = 1, 500_000, 0x356
BROKER_HOST = os.getenv("BROKER_HOST", "10.0.2.2")
BROKER_PORT = int(os.getenv("BROKER_PORT", "1883"))
NTP_SERVER = os.getenv("NTP_SERVER")
REPORT_URL = os.getenv("REPORT_URL", "")
INSTALLER_PASSWORD = os.getenv("INSTALLER_PASSWORD")  # SALT:HASH
TOPIC = network.hostname()  # "gateway", with a suffix if the board has a serial number
PERIOD_MS = 1000  # between readings, and between attempts after a failure
STALE_MS = 5000
RECORD_MS = 60_000
REPORT_MS = 3_600_000
KEEP_DAYS = 31
