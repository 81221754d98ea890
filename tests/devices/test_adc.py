"""machine.ADC, over each converter's driver and model."""

import pytest

from lionpy.messages import UserError
from tests.support.devices import VIRT, Bench

# From the data sheets: the microvolts of one step, for a reference of 3.3 V or a range of 4.096 V.
STEPS_UV = {"mcp3008": 3.3e6 / 1024, "ads1115": 125, "mcp3208": 3.3e6 / 4096, "ads1015": 2000}
CHIPS = [
    pytest.param(chip, marks=[pytest.mark.long] * (index >= 2))
    for index, chip in enumerate(STEPS_UV)
]


@pytest.fixture(scope="module", params=CHIPS)
def bench(kernel, request):
    with Bench("repl", *kernel, *VIRT, "--adc", request.param) as run:
        run.chip = request.param
        run.console.expect(">>> ")
        yield run.fresh("from machine import ADC, Pin")


def test_a_reading_is_within_a_step_of_the_input(bench):
    step_uv = STEPS_UV[bench.chip]
    for channel, volts in enumerate((0.01, 1.65, 2.5, 3.2)):
        bench.set(f"{bench.chip}.{channel}", volts)
        bench.execute(f"adc = ADC({channel})")
        uv, u16 = bench.value("adc.read_uv(), adc.read_u16()")
        assert 0 <= round(volts * 1e6) - uv <= step_uv + 1
        assert abs(u16 * 3.3e6 / 65535 - volts * 1e6) <= step_uv + 51
        assert bench.value("asyncio.run(adc.aread_uv()), asyncio.run(adc.aread_u16())") == (uv, u16)


def test_readings_stop_at_the_ends_of_the_range(bench):
    bench.set(bench.chip, -0.2)
    bench.set(f"{bench.chip}.1", 5)
    assert bench.value("ADC(0).read_u16(), ADC(1).read_u16(), ADC(1).read()") == (0, 65535, 4095)
    assert (bench.get(f"{bench.chip}.0"), bench.get(f"{bench.chip}.1")) == ("-0.2", "5")
    for name, value, words in ((".8", 1, 'has no channel "8"'), (".0", "nan", "number of volts")):
        with pytest.raises(UserError, match=words):
            bench.set(bench.chip + name, value)


def test_a_picos_pins_are_the_first_channels(bench):
    made = bench.value("[repr(ADC(id)) for id in (26, Pin(27), Pin(29, Pin.IN), 2)]")
    assert made == ["ADC(0)", "ADC(1)", "ADC(3)", "ADC(2)"]
    assert bench.value("[failure_of(ADC, id) for id in (8, -1, Pin(2))]") == ["ValueError"] * 3
    refusal = bench.execute("try: ADC(Pin(34))\nexcept ValueError as error: print(error)")
    assert refusal.startswith(f"pin 34 has no ADC; the {bench.chip} has channels 0 to")


def test_tasks_and_callbacks_each_get_their_own_channel(bench):
    for channel in range(4):
        bench.set(f"{bench.chip}.{channel}", channel + 0.1)
    code = """
        def check(channel, uv):
            seen.add((channel, uv // 1_000_000))
        async def read(channel):
            for _ in range(4):
                check(channel, await ADC(channel).aread_uv())
                check(2, ADC(2).read_uv())
        async def main():
            await asyncio.gather(read(0), read(1))
        seen = set()
        for period in (5, 30):
            machine.Timer(mode=0, period=period, callback=lambda _: check(3, ADC(3).read_uv()))
        asyncio.run(main())
        while (3, 3) not in seen and len(seen) < 4: machine.idle()
        print(sorted(seen))
    """
    assert bench.execute(code) == "[(0, 0), (1, 1), (2, 2), (3, 3)]\n"


def test_threads_each_get_their_own_channel(bench):
    for channel in range(3):
        bench.set(f"{bench.chip}.{channel}", channel + 0.1)
    code = """
        import _thread
        results = {}
        def read(channel):
            results[channel] = {ADC(channel).read_uv() // 1_000_000 for _ in range(5)}
        for channel in (1, 2):
            _thread.start_new_thread(read, (channel,))
        read(0)
        while len(results) < 3: machine.idle()
        print(sorted(results.items()))
    """
    assert bench.execute(code) == "[(0, {0}), (1, {1}), (2, {2})]\n"


@pytest.mark.parametrize(
    "read",
    [
        "got.append(adc.read_uv())",
        "got.append(asyncio.run(adc.aread_uv()))",
        "machine.Timer(mode=0, period=1, callback=lambda _: got.append(adc.read_uv()))",
    ],
    ids=["thread", "task", "callback"],
)
def test_a_thread_that_never_stops_reading_leaves_others_their_turns(bench, read):
    bench.set(f"{bench.chip}.1", 1.1)
    code = f"""
        import _thread
        adc, got, rounds, finished = ADC(1), [], 0, []
        def hog(other):
            global rounds
            while not got and rounds < 300:
                other.read_uv()
                rounds += 1
            finished.append(bool(got))
        _thread.start_new_thread(hog, (ADC(0),))
        while not rounds: time.sleep_ms(1)
        {read}
        while not (finished and got): time.sleep_ms(1)
        print(finished, got[0] // 1_000_000)
    """
    assert bench.execute(code) == "[True] 1\n"
