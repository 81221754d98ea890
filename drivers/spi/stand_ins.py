"""The models in models/: what each is called, and what a driver needs to run one."""

import math
from typing import NamedTuple

from lionpy.headers import Header
from lionpy.system.values import MIB
from lionpy.wiring.graph import Graph
from lionpy.wiring.parts import PAGE_BYTES, Config, Domain, Region

from ..soc.pins import without_pico_prefixes

HEADER = Header("drivers/spi/models/chips.h")
KINDS = HEADER.enum("spi_model_t", "SPI_MODEL_")
SCREEN = HEADER.structure("st7789_t")

CONVERTER_BITS = {"mcp3008": 10, "mcp3208": 12}
FLASH_BYTES = {"w25q16": 2 * MIB, "w25q32": 4 * MIB, "w25q64": 8 * MIB, "w25q128": 16 * MIB}
DISPLAY_IDENTITIES = {"st7789": 0x858552, "ili9341": 0x009341}
MODELS = [*CONVERTER_BITS, *FLASH_BYTES, *DISPLAY_IDENTITIES, "loopback"]


class Model(NamedTuple):
    name: str
    reference: float = 3.3  # of a converter, in volts
    dc: int = 20  # a display's data/command pin


def _parse_reference(text: str) -> float:
    try:
        volts = float(text)
    except ValueError:
        volts = math.nan
    if not 0.25 <= volts <= 5.5:
        raise ValueError(f'"{text}" is not a reference', "write from 0.25 to 5.5 volts")
    return volts


def parse_model(name: str, properties: str) -> Model:
    """Each property follows a comma. Raises ValueError(what is wrong, fix)."""
    model = Model(name)
    for each in properties.split(",")[1:]:
        key, _, value = without_pico_prefixes(each).partition("=")
        if key == "reference" and name in CONVERTER_BITS:
            model = model._replace(reference=_parse_reference(value))
        elif key == "dc" and name in DISPLAY_IDENTITIES and value.isdecimal():
            model = model._replace(dc=int(value))
        else:
            fix = "a converter takes reference=VOLTS, and a display takes dc=PIN"
            raise ValueError(f'{name or "a bare select"} does not take "{each}"', fix)
    return model


def _memory_name(driver: str, label: str) -> str:
    return f"{driver}.chip.{label}"


def add_model(graph: Graph, driver: Domain, model: Model, label: str) -> Config:
    """Return its spi_chip_t. `label` tells it from the driver's other chips."""
    name = _memory_name(driver.name, label)
    if bits := CONVERTER_BITS.get(model.name):
        inputs = graph.hardware.add_dma_region(name, PAGE_BYTES)
        return {
            "model": KINDS["converter"],
            "memory": driver.region(inputs, writable=False),
            "bits": bits,
            "reference_uv": round(model.reference * 1e6),
        }
    if size := FLASH_BYTES.get(model.name):
        cells = graph.add_region(name, size)
        return {"model": KINDS["flash"], "memory": driver.region(cells, writable=True)}
    if identity := DISPLAY_IDENTITIES.get(model.name):
        screen = graph.hardware.add_dma_region(name, SCREEN.size)
        return {
            "model": KINDS["display"],
            "memory": driver.region(screen, writable=True),
            "identity": identity,
            "data_pin": model.dc,
        }
    return {"model": KINDS["loopback"]}


def memory_of(graph: Graph, driver: str, label: str) -> Region:
    """That of a converter or a display, which the host tool writes or reads."""
    return next(each for each in graph.regions if each.name == _memory_name(driver, label))
