/*
 * The constants that the constructors of `machine` take. A class has them even in an app that is
 * not granted it, or an AttributeError would come before the message that names the grant.
 */
#pragma once

#include "py/obj.h"

#include "lib/can.h"
#include "lib/uart.h"

/* clang-format off */
#define UART_SETTINGS                                                                              \
    {MP_ROM_QSTR(MP_QSTR_CTS), MP_ROM_INT(UART_FLOW_CTS)},                                         \
    {MP_ROM_QSTR(MP_QSTR_RTS), MP_ROM_INT(UART_FLOW_RTS)},                                         \
    {MP_ROM_QSTR(MP_QSTR_INV_TX), MP_ROM_INT(UART_INVERT_TX)},                                     \
    {MP_ROM_QSTR(MP_QSTR_INV_RX), MP_ROM_INT(UART_INVERT_RX)},                                     \
    {MP_ROM_QSTR(MP_QSTR_INV_DIRECTION), MP_ROM_INT(UART_INVERT_DIRECTION)}

#define SPI_SETTINGS                                                                               \
    {MP_ROM_QSTR(MP_QSTR_MSB), MP_ROM_INT(0)},                                                     \
    {MP_ROM_QSTR(MP_QSTR_LSB), MP_ROM_INT(1)}

#define CAN_SETTINGS                                                                               \
    {MP_ROM_QSTR(MP_QSTR_MODE_NORMAL), MP_ROM_INT(CAN_MODE_NORMAL)},                               \
    {MP_ROM_QSTR(MP_QSTR_MODE_SLEEP), MP_ROM_INT(CAN_MODE_SLEEP)},                                 \
    {MP_ROM_QSTR(MP_QSTR_MODE_LOOPBACK), MP_ROM_INT(CAN_MODE_LOOPBACK)},                           \
    {MP_ROM_QSTR(MP_QSTR_MODE_SILENT), MP_ROM_INT(CAN_MODE_SILENT)},                               \
    {MP_ROM_QSTR(MP_QSTR_MODE_SILENT_LOOPBACK), MP_ROM_INT(CAN_MODE_SILENT_LOOPBACK)}

#define ADC_SETTINGS {MP_ROM_QSTR(MP_QSTR_ATTN_11DB), MP_ROM_INT(3)}
/* clang-format on */
