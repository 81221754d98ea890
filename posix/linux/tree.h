/* The files of a program's packages, as a part of the app's tree. */
#pragma once

/* Mounts those that are only read, and copies the others to where they can be written. */
void linux_tree_init(void);
