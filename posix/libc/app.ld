/* Joins an app to musl. Priorities up to 100 are the sanitizers', and stay with the runtime. */
SECTIONS
{
    app_constructors : { KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.???*))) KEEP(*(.init_array)) }
    app_destructors : { KEEP(*(SORT_BY_INIT_PRIORITY(.fini_array.???*))) KEEP(*(.fini_array)) }
}
