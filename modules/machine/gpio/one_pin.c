/* The signals that need one pin and exact timing: 1-Wire, a DHT's answer, and machine.bitstream. */
#include <string.h>

#include "modules/machine/gpio/playing.h"

#include "runtime/waveform/signals.h"

#define BITSTREAM_ATTEMPTS_MAX 8

/* A signal that is given up must not leave its pin in the middle of a pulse. */
static int play_or_idle(sequence_t *sequence, uint8_t pin, bool idle_level)
{
    int error = play_to_end(sequence);
    if (error != 0) {
        gpio_write(pin, idle_level);
    }
    return error;
}

static void play_on_open_drain(sequence_t *sequence, uint8_t pin)
{
    int error = play_or_idle(sequence, pin, true);
    if (error != 0) {
        raise_playing_error(sequence, error);
    }
}

static mp_obj_t onewire_reset(size_t count, const mp_obj_t *arguments)
{
    (void)count;
    onewire_t bus = {.pin = set_up_pin(arguments[0], GPIO_OPEN_DRAIN, true)};
    onewire_prepare_reset(&bus);
    play_on_open_drain(&bus.sequence, bus.pin);
    return mp_obj_new_bool(bus.in == ONEWIRE_PRESENT);
}
MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(machine_onewire_reset_obj, 1, 1, onewire_reset);

static mp_obj_t onewire_exchange(size_t count, const mp_obj_t *arguments)
{
    (void)count;
    onewire_t bus = {
        .pin = machine_pin_number(arguments[0]),
        .out = within(arguments[1], 0, UINT8_MAX, "a byte"),
    };
    onewire_prepare_exchange(&bus, within(arguments[2], 1, 8, "the count of bits"));
    play_on_open_drain(&bus.sequence, bus.pin);
    return MP_OBJ_NEW_SMALL_INT(bus.in);
}
MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(machine_onewire_exchange_obj, 3, 3, onewire_exchange);

static mp_obj_t dht_answer(size_t count, const mp_obj_t *arguments)
{
    (void)count;
    dht_t dht = {.pin = machine_pin_number(arguments[0])};
    dht_prepare(&dht);
    play_on_open_drain(&dht.sequence, dht.pin);
    return mp_obj_new_bytes(dht.answer, DHT_BYTES);
}
MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(machine_dht_answer_obj, 1, 1, dht_answer);

static mp_obj_t dht_readinto(size_t count, const mp_obj_t *arguments)
{
    mp_obj_t module = import_built_in(qstr_from_str("lions._dht"));
    return mp_call_function_n_kw(mp_load_attr(module, MP_QSTR_readinto), count, 0, arguments);
}
MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(machine_dht_readinto_obj, 2, 2, dht_readinto);

static void read_timing(mp_obj_t timing, bitstream_t *stream)
{
    mp_obj_t *items, times[4];
    mp_obj_get_array_fixed_n(timing, MP_ARRAY_SIZE(times), &items);
    memcpy((void *)times, (const void *)items, sizeof(times)); /* __int__ could change a list. */
    for (size_t index = 0; index < MP_ARRAY_SIZE(times); index++) {
        uint32_t *place = index % 2 == 0 ? stream->high_ns : stream->low_ns;
        place[index / 2] = within(times[index], 0, WAVEFORM_HOLD_MAX_NS, "a time in nanoseconds");
    }
}

/* One interrupt can stretch a pulse. LEDs show only the last stream, so it is sent again. */
static void send_stream(bitstream_t *stream)
{
    int error = -ETIME;
    for (unsigned attempt = 0; attempt < BITSTREAM_ATTEMPTS_MAX && error == -ETIME; attempt++) {
        bitstream_prepare(stream);
        error = play_or_idle(&stream->sequence, stream->pin, false);
    }
    if (error != 0) {
        raise_playing_error(&stream->sequence, error);
    }
}

/* (pin, encoding, timing, data) */
static mp_obj_t bitstream(size_t count, const mp_obj_t *arguments)
{
    (void)count;
    bitstream_t stream = {.pin = machine_pin_number(arguments[0])};
    if (mp_obj_get_int(arguments[1]) != 0) {
        mp_raise_ValueError(MP_ERROR_TEXT("the only encoding is 0"));
    }
    read_timing(arguments[2], &stream);
    mp_buffer_info_t data;
    mp_get_buffer_raise(arguments[3], &data, MP_BUFFER_READ);
    if (data.len > bitstream_bytes_max(&stream)) {
        mp_raise_msg_varg(&mp_type_ValueError,
                          MP_ERROR_TEXT("the data has %u bytes; with this timing the limit is %u"),
                          (unsigned)data.len, (unsigned)bitstream_bytes_max(&stream));
    }
    uint8_t copy[WAVEFORM_STEPS_MAX / 16]; /* A callback could resize the buffer. */
    stream.data = memcpy(copy, data.len > 0 ? data.buf : "", data.len);
    stream.bytes = data.len;
    send_stream(&stream);
    return mp_const_none;
}
MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(machine_send_bitstream_obj, 4, 4, bitstream);
