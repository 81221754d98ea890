#include "micropython-port/nfs/posix.h"
