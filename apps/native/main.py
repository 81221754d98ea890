"""Uses a module in C, and shows the date that the app's own clock driver gives."""

import time

import checksum

print(f"CRC-16 of 123456789: {checksum.crc16(b'123456789'):#06x}")
print("The year is", time.gmtime()[0])
