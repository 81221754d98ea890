/* late_rollback.c stands in for this part of the updater. */
