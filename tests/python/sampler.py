"""sample, written from docs/sampling.md alone."""

import math

import numpy as np

f32 = np.float32


def philox(seed, step, position, attempt):
    word = (1 << 32) - 1
    key = [seed & word, seed >> 32 & word]
    c = [step & word, step >> 32 & word, position & word, (position >> 32 ^ attempt << 12) & word]
    for _ in range(10):
        a, b = 0xD2511F53 * c[0], 0xCD9E8D57 * c[2]
        c = [b >> 32 ^ c[1] ^ key[0], b & word, a >> 32 ^ c[3] ^ key[1], a & word]
        key = [key[0] + 0x9E3779B9 & word, key[1] + 0xBB67AE85 & word]
    return c[1] << 32 | c[0], c[3] << 32 | c[2]


def weight(t):
    t = np.where(t > -48, t, f32(-48))
    n = np.rint(t)
    f = t - n
    r = (
        ((f * f32(40193.3984375) + f32(234488.546875)) * f + f32(1007643.75)) * f + f32(2907173.5)
    ) * f
    return (np.rint(r).astype(np.int64) + (1 << 22) << 18) >> (-n).astype(np.int64)


def log2_floor(x):
    fraction, exponent = math.frexp(x)
    y, total = int(fraction * 2**32), exponent - 1
    for place in range(1, 18):
        y = y * y >> 31
        if y >> 32:
            y, total = y >> 1, total + 2.0**-place
    return total


def pick(amounts, random):
    return int(np.searchsorted(np.cumsum(amounts), int(sum(amounts)) * random >> 64, side="right"))


def sample(x, seed, step=0, position=0, temperature=1, top_k=0, top_p=1, min_p=0):
    temperature, top_p, min_p = (float(f32(value)) for value in (temperature, top_p, min_p))
    if np.isnan(x).any() or not np.isfinite(x.max(initial=-np.inf)):
        return -1
    ranked = np.argsort(-x, kind="stable")
    if temperature < 2.0**-126:
        return int(ranked[0])
    fraction, exponent = math.frexp(min(max(temperature, 2.0**-64), 2.0**64))
    slope = f32(math.ldexp(0x5C551D94AE0C // int(fraction * 2**24), -22 - exponent))

    def power(logits, peak):
        with np.errstate(all="ignore"):
            return ((logits - peak) * slope).astype(f32)

    def weigh(tokens):
        logits = np.full(-(-len(x) // 128) * 128, -np.inf, x.dtype)
        logits[tokens] = x[tokens]
        logits = logits.reshape(-1, 128)
        peaks = logits.max(1)
        weights = weight(power(logits, peaks[:, None]))
        factors = weight(power(peaks, x.max()))
        return weights, [
            int(s) * int(f) >> 40 for s, f in zip(weights.sum(1), factors, strict=True)
        ]

    tokens = ranked[:top_k] if top_k > 0 else ranked
    limit = sum(weigh(tokens)[1]) * int(top_p * 2**64) >> 64
    if min_p >= 2.0**-48:
        tokens = tokens[power(x[tokens], x.max()) >= log2_floor(min_p)]
    for attempt in range(len(x)):
        weights, masses = weigh(tokens)
        first, second = philox(seed, step, position, attempt)
        chunk = pick(masses, first)
        token = 128 * chunk + pick(weights[chunk], second)
        tokens = tokens[: list(tokens).index(token)]
        if top_p == 1 or len(tokens) == 0 or sum(weigh(tokens)[1]) < limit:
            return token
    raise AssertionError("each attempt leaves fewer tokens")
