"""`lionpy disk`: makes, reads and edits images.

dosfstools, exfatprogs and mtools do what they can, and a board does the rest. No usual tool fills
or reads exFAT or littlefs without mounting it, and mtools alters short names that are not ASCII.
"""
