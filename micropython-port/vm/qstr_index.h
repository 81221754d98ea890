/* A hash table of the interned strings. */
#pragma once

/* Call it before each interpreter starts, since that interns strings afresh. */
void qstr_index_clear(void);
