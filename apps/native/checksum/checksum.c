/* checksum.crc16(data, start=0xffff): the CRC of Modbus. */
#include "py/runtime.h"

#define POLYNOMIAL 0xa001

static mp_obj_t crc16(size_t count, const mp_obj_t *arguments)
{
    mp_buffer_info_t data;
    mp_get_buffer_raise(arguments[0], &data, MP_BUFFER_READ);
    uint16_t crc = count > 1 ? mp_obj_get_int(arguments[1]) : UINT16_MAX;
    for (size_t index = 0; index < data.len; index++) {
        crc ^= ((const uint8_t *)data.buf)[index];
        for (int bit = 0; bit < 8; bit++) {
            crc = crc >> 1 ^ (crc & 1 ? POLYNOMIAL : 0);
        }
    }
    return MP_OBJ_NEW_SMALL_INT(crc);
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(crc16_obj, 1, 2, crc16);

static const mp_rom_map_elem_t globals_table[] = {
    {MP_ROM_QSTR(MP_QSTR___name__), MP_ROM_QSTR(MP_QSTR_checksum)},
    {MP_ROM_QSTR(MP_QSTR_crc16), MP_ROM_PTR(&crc16_obj)},
};
static MP_DEFINE_CONST_DICT(globals, globals_table);

const mp_obj_module_t checksum_module = {{&mp_type_module}, (mp_obj_dict_t *)&globals};
MP_REGISTER_MODULE(MP_QSTR_checksum, checksum_module);
