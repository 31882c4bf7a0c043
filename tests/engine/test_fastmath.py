"""The engine's approximations of elementary functions, against NumPy."""

import numpy as np

from nearvoice.engine.runtime import fastmath
from nearvoice.engine.runtime.kernels import f32


def test_tanh_is_accurate_and_never_reaches_one():
    arguments = np.concatenate([np.linspace(-12, 12, 4801), [-1e30, 1e30]]).astype(f32)
    values = np.array([fastmath.tanh(argument) for argument in arguments])
    np.testing.assert_allclose(values, np.tanh(arguments), atol=1.2e-6, rtol=0)
    assert abs(values).max() < 1


def test_exp_is_accurate_and_saturates():
    arguments = np.concatenate([np.linspace(-40, 40, 801), [-1e30, 1e30]]).astype(f32)
    values = [fastmath.exp(argument) for argument in arguments]
    np.testing.assert_allclose(values, np.exp(arguments.clip(-40, 40).astype(float)), rtol=1e-5)


def test_log_is_accurate():
    arguments = np.geomspace(1e-30, 1e30, 801).astype(f32)
    values = [fastmath.log(argument) for argument in arguments]
    np.testing.assert_allclose(values, np.log(arguments.astype(float)), rtol=1e-6, atol=1e-6)
