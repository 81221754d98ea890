#pragma once

/* It goes up as each scheduled callback starts, and wraps. */
extern unsigned callbacks_started;
