"""The line that best fits a server's times against the counter."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _ntp import Sample

_SAMPLES_MAX = 8
_RATE_PPB_MAX = 500_000
_NOISE_NS = 100_000  # of even the quickest exchange
_FIRST_DOUBT_PPB = 200_000  # about the rate
_SETTLED_DOUBT_PPB = 3_000
_SETTLED_SAMPLES = 4
_WANDER_PPB = 50_000  # more than a crystal's rate changes between two polls
_SURPRISE_NS = 1_000_000
_BILLION = 1_000_000_000


class Estimate:
    def __init__(self, rate_ppb: int) -> None:
        self.rate_ppb = rate_ppb
        self.counter_ns = self.time_ns = 0  # a point of the line
        self.samples: list[Sample] = []
        self._has_doubted = False
        self._rate_doubt_ppb = _FIRST_DOUBT_PPB

    def time_at_ns(self, counter_ns: int) -> int:
        span_ns = counter_ns - self.counter_ns
        return self.time_ns + span_ns + span_ns * self.rate_ppb // _BILLION

    def _is_surprising(self, sample: "Sample") -> bool:
        wander_ppb = _WANDER_PPB if len(self.samples) >= _SETTLED_SAMPLES else 2 * _RATE_PPB_MAX
        allowed_ns = (sample.counter_ns - self.counter_ns) * wander_ppb // _BILLION + _SURPRISE_NS
        allowed_ns += (sample.delay_ns + min(each.delay_ns for each in self.samples)) // 2
        return abs(sample.time_ns - self.time_at_ns(sample.counter_ns)) > allowed_ns

    def add(self, sample: "Sample") -> bool:
        """One sample that is far off the line is ignored. After two, the line starts afresh."""
        if self.samples and self._is_surprising(sample):
            if not self._has_doubted:
                self._has_doubted = True
                return False
            self.samples = []
        self._has_doubted = False
        self.samples = self.samples[1 - _SAMPLES_MAX :] + [sample]
        self._fit(sample)
        if len(self.samples) == _SAMPLES_MAX:
            self._rate_doubt_ppb = _SETTLED_DOUBT_PPB
        return True

    def _fit(self, last: "Sample") -> None:
        """Least squares, in which a slow exchange counts for little, and the old rate for some."""
        least_ns = min(each.delay_ns for each in self.samples)
        points = []  # weight; seconds from the last sample; nanoseconds gained on the counter
        for each in self.samples:
            span_ns = each.counter_ns - last.counter_ns
            doubt_ns = _NOISE_NS + (each.delay_ns - least_ns) / 2
            points.append((doubt_ns**-2, span_ns / _BILLION, each.time_ns - last.time_ns - span_ns))
        total = sum(weight for weight, _, _ in points)
        mean_s = sum(weight * at_s for weight, at_s, _ in points) / total
        mean_ns = sum(weight * gain_ns for weight, _, gain_ns in points) / total
        spread = self._rate_doubt_ppb**-2
        trend = spread * self.rate_ppb
        for weight, at_s, gain_ns in points:
            spread += weight * (at_s - mean_s) ** 2
            trend += weight * (at_s - mean_s) * (gain_ns - mean_ns)
        self.rate_ppb = max(-_RATE_PPB_MAX, min(round(trend / spread), _RATE_PPB_MAX))
        self.counter_ns = last.counter_ns
        self.time_ns = last.time_ns + round(mean_ns - mean_s * self.rate_ppb)
