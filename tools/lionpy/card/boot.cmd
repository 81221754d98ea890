# U-Boot's script for a card. services/update/boot_record.h describes the record.
# boot_script.py fills in each name between @ signs. Numbers are hexadecimal, as U-Boot reads them.
# The record is at CURRENT as the card has it, and at NEXT as this boot changes it.
setenv verify yes
setenv lp_start
setenv lp_attempts
setenv lp_found
setenv lp_spare 0
if ${devtype} dev ${devnum} && part start ${devtype} ${devnum} @IMAGES_PARTITION@ lp_start; then
    setenv lp_attempts trial kept other
fi

fdt addr ${fdtcontroladdr}
if fdt get value lp_required /signature/key-@KEY_NAME@ required; then
    true
else
    echo "lionpy: this U-Boot has no key, so it checks images only against damage"
fi

mw.l @CURRENT@ 0 @RECORD_WORDS@
for lp_copy in 0 @SPACING_SECTORS@; do
    setexpr lp_sector ${lp_start} + ${lp_copy}
    mw.l @NEXT@ 0 @RECORD_WORDS@
    ${devtype} read @NEXT@ ${lp_sector} 1
    crc32 @NEXT@ @CHECKED_BYTES@ @CRC@
    if itest.l *@NEXT_MAGIC@ == @MAGIC@ && itest.l *@NEXT_FORMAT@ == @FORMAT@ && itest.l *@NEXT_CRC@ == *@CRC@; then
        if test -z "${lp_found}" || itest.l *@NEXT_SEQUENCE@ -gt *@CURRENT_SEQUENCE@; then
            cp.l @NEXT@ @CURRENT@ @RECORD_WORDS@
            setenv lp_found yes
            setexpr lp_spare ${lp_copy} ^ @SPACING_SECTORS@
        fi
    fi
done
cp.l @CURRENT@ @NEXT@ @RECORD_WORDS@
mw.l @NEXT_MAGIC@ @MAGIC@
mw.l @NEXT_FORMAT@ @FORMAT@
setexpr.l lp_kept *@NEXT_KEPT@ % 2
setexpr lp_other ${lp_kept} ^ 1

for lp_attempt in ${lp_attempts}; do
    setenv lp_slot
    if test ${lp_attempt} = trial && itest.l *@NEXT_STATE@ == @TRIAL@; then
        if itest.l *@NEXT_TRIES@ == 0; then
            echo "lionpy: the image in slot ${lp_other} has used all its tries"
            mw.l @NEXT_STATE@ @EXHAUSTED@
        else
            setexpr.l lp_tries *@NEXT_TRIES@ - 1
            mw.l @NEXT_TRIES@ ${lp_tries}
            setenv lp_slot ${lp_other}
        fi
    fi
    if test ${lp_attempt} = kept; then
        setenv lp_slot ${lp_kept}
        # A trial that has started never comes back here.
        if itest.l *@NEXT_STATE@ == @TRIAL@; then
            mw.l @NEXT_STATE@ @REJECTED@
            mw.l @NEXT_TRIES@ 0
        fi
    fi
    if test ${lp_attempt} = other; then
        setenv lp_slot ${lp_other}
    fi

    # The record is written before the jump, and only if it has changed.
    if test -n "${lp_slot}"; then
        mw.l @NEXT_BOOTED@ ${lp_slot}
        if cmp.l @NEXT@ @CURRENT@ @RECORD_WORDS@; then
            true
        else
            setexpr.l lp_sequence *@CURRENT_SEQUENCE@ + 1
            mw.l @NEXT_SEQUENCE@ ${lp_sequence}
            crc32 @NEXT@ @CHECKED_BYTES@ @CRC@
            cp.l @CRC@ @NEXT_CRC@ 1
            setexpr lp_sector ${lp_start} + ${lp_spare}
            if ${devtype} write @NEXT@ ${lp_sector} 1; then
                cp.l @NEXT@ @CURRENT@ @RECORD_WORDS@
                setexpr lp_spare ${lp_spare} ^ @SPACING_SECTORS@
            else
                echo "lionpy: the boot record cannot be written"
                # A try that is not counted could be repeated for ever.
                if test ${lp_attempt} = trial; then
                    setenv lp_slot
                fi
            fi
        fi
    fi

    if test -n "${lp_slot}"; then
        echo "lionpy: trying slot ${lp_slot}"
        setexpr lp_sector ${lp_slot} * @SLOT_SECTORS@
        setexpr lp_sector ${lp_sector} + @SLOTS_SECTOR@
        setexpr lp_sector ${lp_sector} + ${lp_start}
        mw.l @FIT@ 0 2
        ${devtype} read @FIT@ ${lp_sector} 1
        # The FIT's size is big-endian. Its upper three bytes tell how many sectors to read.
        setexpr.b lp_count *@FIT_SIZE_0@ * 100
        setexpr.b lp_count *@FIT_SIZE_1@ + ${lp_count}
        setexpr lp_count ${lp_count} * 100
        setexpr.b lp_count *@FIT_SIZE_2@ + ${lp_count}
        setexpr lp_count ${lp_count} / 2
        setexpr lp_count ${lp_count} + 1
        if itest ${lp_count} -gt @SLOT_SECTORS@; then
            setenv lp_count @SLOT_SECTORS@
        fi
        # bootm would also start an image of the legacy format, which has no signature.
        if itest.l *@FIT@ == edfe0dd0 && ${devtype} read @FIT@ ${lp_sector} ${lp_count}; then
            bootm "@FIT@#@CONFIGURATION@" - ${fdtcontroladdr}
        fi
        echo "lionpy: slot ${lp_slot} does not verify"
    fi
done

# If the script ended, U-Boot would go on to boot whatever else it could find.
echo "lionpy: no slot holds an image that verifies"
sleep 30
reset
