"""Polynomial approximations of exp, log and tanh, which vectorise and need no libm."""

import numpy as np

from .kernels import f32, inline

LN_2 = f32(0.693147181)
NEPERS_PER_DB = f32(np.log(10) / 20)


@inline
def exp(x: f32) -> f32:
    """Return e^x, with x clamped to ±40 so that a product of two results is never denormal."""
    exponent = min(max(x, f32(-40)), f32(40)) / LN_2
    integer_exponent = np.rint(exponent)
    r = (exponent - integer_exponent) * LN_2
    q = r * r  # Estrin's scheme shortens the dependency chain
    high_order_terms = f32(1 / 24) + r * f32(1 / 120) + q * f32(1 / 720)
    scale = np.int32((np.int32(integer_exponent) + 127) << 23).view(np.float32)
    return f32(scale * (f32(1) + r + q * (f32(0.5) + r * f32(1 / 6) + q * high_order_terms)))


@inline
def log(x: f32) -> f32:
    """Return the natural logarithm of a positive, normal x."""
    bits = f32(x).view(np.int32)
    exponent = np.int32(bits - 0x3F3504F3) >> 23  # the bits of √½ centre the mantissa on 1
    mantissa = np.int32(bits - (exponent << 23)).view(np.float32)
    s = (mantissa - f32(1)) / (mantissa + f32(1))
    q = s * s
    series = f32(2) + q * (f32(2 / 3) + q * (f32(2 / 5) + q * f32(2 / 7)))
    return f32(np.int32(exponent)) * LN_2 + s * series


@inline
def sigmoid(x: f32) -> f32:
    """Return the logistic function of x."""
    return f32(1) / (f32(1) + exp(-x))


@inline
def tanh(x: f32) -> f32:
    """Return a minimax rational approximation, which is within 10⁻⁶ and never reaches ±1."""
    x = min(max(x, f32(-7)), f32(7))
    q = x * x
    numerator = f32(0.999995687) + q * (
        f32(0.123021661) + q * (f32(2.27697364e-3) + q * f32(3.92993926e-6))
    )
    denominator = f32(1) + q * (
        f32(0.456340145) + q * (f32(2.10721093e-2) + q * f32(1.42349169e-4))
    )
    return x * numerator / denominator


@inline
def db_to_amplitude(level_db: f32) -> f32:
    """Return 10^(level_db / 20)."""
    return exp(level_db * NEPERS_PER_DB)


@inline
def power_to_db(power: f32) -> f32:
    """Return 10·log₁₀(power), with a floor of −200 dB."""
    return log(power + f32(1e-20)) * (f32(0.5) / NEPERS_PER_DB)
