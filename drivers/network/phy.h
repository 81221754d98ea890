/* An Ethernet PHY on a management bus, as clause 22 of IEEE 802.3 has it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The MAC driver's part. A PHY that does not answer reads as all ones. */
static uint16_t phy_read(unsigned number);
static void phy_write(unsigned number, uint16_t value);

enum {
    PHY_CONTROL = 0,
    PHY_STATUS = 1,
    PHY_ID_HIGH = 2,
    PHY_ID_LOW = 3,
    PHY_OFFER = 4,
    PHY_PARTNER_OFFER = 5,
    PHY_GIGABIT_OFFER = 9,
    PHY_GIGABIT_PARTNER_OFFER = 10,
    PHY_EXTENDED_CONTROL = 13,
    PHY_EXTENDED_DATA = 14,
    ATHEROS_DEBUG_ADDRESS = 29,
    ATHEROS_DEBUG_DATA = 30,
    REALTEK_PAGE = 31,
};

#define PHY_RENEGOTIATE (1U << 9)
#define PHY_OFF (3U << 10) /* isolated, or powered down */
#define PHY_NEGOTIATES (1U << 12)
#define PHY_LINKED (1U << 2 | 1U << 5) /* and negotiation is over */
#define PHY_HAS_GIGABIT (1U << 8)
#define PHY_OFFER_10_AND_100 0x1e1U
#define PHY_10_FULL (1U << 6)
#define PHY_100_HALF (1U << 7)
#define PHY_100_FULL (1U << 8)
#define PHY_OFFER_1000_FULL (1U << 9)
#define PHY_PARTNER_1000_FULL (1U << 11)

typedef struct {
    uint16_t megabits; /* 0 for no link */
    bool full_duplex;
} phy_link_t;

static void phy_set_bits(unsigned number, uint16_t bits)
{
    phy_write(number, phy_read(number) | bits);
}

/* RGMII needs each clock delayed by 2 ns. Our boards leave that to the PHY, in both directions. */
static void phy_delay_clocks(void)
{
    uint32_t maker = (uint32_t)phy_read(PHY_ID_HIGH) << 16 | (phy_read(PHY_ID_LOW) & 0xfc00);
    if (maker == 0x001cc800) { /* Realtek: RTL8211F */
        phy_write(REALTEK_PAGE, 0xd08);
        phy_set_bits(0x11, 1U << 8);
        phy_set_bits(0x15, 1U << 3);
        phy_write(REALTEK_PAGE, 0);
    } else if (maker == 0x004dd000) { /* Atheros: AR8031 and AR8035 */
        phy_write(ATHEROS_DEBUG_ADDRESS, 0);
        phy_set_bits(ATHEROS_DEBUG_DATA, 1U << 15);
        phy_write(ATHEROS_DEBUG_ADDRESS, 5);
        phy_set_bits(ATHEROS_DEBUG_DATA, 1U << 8);
    }
}

/* Links to both of those PHYs drop under Energy-Efficient Ethernet. */
static void phy_offer_no_energy_saving(void)
{
    phy_write(PHY_EXTENDED_CONTROL, 7);
    phy_write(PHY_EXTENDED_DATA, 60);
    phy_write(PHY_EXTENDED_CONTROL, 1U << 14 | 7);
    phy_write(PHY_EXTENDED_DATA, 0);
}

/* True if it had to negotiate anew, which takes seconds. */
static bool phy_start(void)
{
    bool gigabit = phy_read(PHY_STATUS) & PHY_HAS_GIGABIT;
    if (!gigabit && phy_read(PHY_OFFER) == PHY_OFFER_10_AND_100 &&
        (phy_read(PHY_CONTROL) & (PHY_NEGOTIATES | PHY_OFF)) == PHY_NEGOTIATES) {
        return false;
    }
    phy_delay_clocks();
    if (gigabit) {
        phy_offer_no_energy_saving();
        phy_write(PHY_GIGABIT_OFFER, PHY_OFFER_1000_FULL);
    }
    phy_write(PHY_OFFER, PHY_OFFER_10_AND_100);
    phy_write(PHY_CONTROL, PHY_NEGOTIATES | PHY_RENEGOTIATE);
    return true;
}

/* A link that has dropped since the last look reads as down once, so no change of speed is lost. */
static phy_link_t phy_link(phy_link_t before)
{
    uint16_t status = phy_read(PHY_STATUS);
    if (status == UINT16_MAX || (status & PHY_LINKED) != PHY_LINKED) {
        return (phy_link_t){0};
    }
    if (before.megabits != 0) {
        return before;
    }
    if ((status & PHY_HAS_GIGABIT) &&
        (phy_read(PHY_GIGABIT_PARTNER_OFFER) & PHY_PARTNER_1000_FULL)) {
        return (phy_link_t){1000, true};
    }
    uint16_t partner = phy_read(PHY_PARTNER_OFFER);
    bool fast = partner & (PHY_100_FULL | PHY_100_HALF);
    return (phy_link_t){fast ? 100 : 10, partner & (fast ? PHY_100_FULL : PHY_10_FULL)};
}
