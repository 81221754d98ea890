/*
 * A PD's layout. The SDK's own script does not gather per-symbol sections, which the linker needs
 * to drop unused code, and it leaves constants executable.
 */
ENTRY(_start)

PHDRS
{
    code PT_LOAD FLAGS(5);
    constants PT_LOAD FLAGS(4);
    variables PT_LOAD FLAGS(6);
    thread PT_TLS;
}

SECTIONS
{
    . = 0x200000;
    .text : { KEEP(*(.text.start)) *(.text .text.*) } :code

    .rodata : ALIGN(4096) { *(.rodata .rodata.* .data.rel.ro .data.rel.ro.* .got) } :constants
    .init_array : {
        __init_array_start = .;
        KEEP(*(SORT(.init_array.*) .init_array))
        __init_array_end = .;
    } :constants

    .data : ALIGN(4096) { *(.data .data.*) } :variables
    .tbss : { *(.tbss .tbss.*) } :variables :thread
    ASSERT(SIZEOF(.tbss) <= 128, "thread-local storage has outgrown libc_support.c")
    .bss : { *(.bss .bss.* COMMON) } :variables

    /DISCARD/ : { *(.eh_frame .note.*) }
}
