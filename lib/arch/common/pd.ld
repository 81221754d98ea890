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
    patched PT_LOAD FLAGS(6);
    thread PT_TLS;
}

SECTIONS
{
    /* The Microkit tool writes the PD's name and channels here, so a restart leaves it alone. */
    .patched 0xf000000 : { *libmicrokit.a:*(.bss .bss.* .sbss .sbss.*) } :patched

    /* The tool gives it. Programs that can take each other's place in one PD have different ones. */
    . = program_base;
    /* The entry's section is not under .text, where a C function could have the same name. */
    .text : { KEEP(*(.entry)) KEEP(*(.gate)) *(.text .text.*) } :code
    ASSERT(_start == program_base, "a restart would not begin at _start")
    ASSERT(!DEFINED(linux_gate) || linux_gate == program_base + 256, "its stubs would miss the gate")

    .rodata : ALIGN(4096) {
        *(.rodata .rodata.* .srodata .srodata.* .data.rel.ro .data.rel.ro.* .got)
    } :constants
    .init_array : {
        __init_array_start = .;
        KEEP(*(SORT(.init_array.*) .init_array))
        __init_array_end = .;
    } :constants
    app_constructors : { KEEP(*(app_constructors)) } :constants
    app_destructors : { KEEP(*(app_destructors)) } :constants
    /* The host tool copies .data to here, where no fault can spoil it. It must end its segment. */
    .first_data : ALIGN(8) { QUAD(0) first_data = .; . += SIZEOF(.data); } :constants

    .data : ALIGN(4096) {
        data_start = .;
        KEEP(*libmicrokit.a:*(.data .sdata)) /* the IPC buffer's address: start.c wants it first */
        *(.data .data.* .sdata .sdata.*)
        data_end = .;
    } :variables
    .tbss : { *(.tbss .tbss.*) } :variables :thread
    ASSERT(SIZEOF(.tbss) <= 128, "thread-local storage has outgrown libc_support.c")
    .bss : { *(.bss .bss.* .sbss .sbss.* COMMON) bss_end = .; } :variables

    /DISCARD/ : { *(.eh_frame .note.* .kcfi_traps) }
}
