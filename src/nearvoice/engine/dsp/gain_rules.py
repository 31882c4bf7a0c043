"""The gain rules, as plain arithmetic that accepts scalars, arrays and tensors."""

from ..runtime.kernels import f32, inline


@inline
def sgjmap(xi: f32, gamma: f32, beta: f32, mu: f32, nu: f32) -> f32:
    """Paper 1, equation 14: G = u + √(u² + c), u = 1/(2β) − μ/(4√(γξ)), c = ν/(2γβ²)."""
    u = f32(0.5) / beta - f32(0.25) * mu / (gamma * xi) ** f32(0.5)
    c = f32(0.5) * nu / (gamma * beta * beta)
    # The same sum, rearranged to avoid cancellation when u is negative.
    return u + abs(u) + c / ((u * u + c) ** f32(0.5) + abs(u))


@inline
def jmap(xi: f32, gamma: f32) -> f32:
    """Wolfe and Godsill: G = (ξ + √(ξ² + 2(1 + ξ)ξ/γ)) / (2(1 + ξ))."""
    wiener = xi / (f32(1) + xi)
    return f32(0.5) * (wiener + (wiener * wiener + f32(2) * wiener / gamma) ** f32(0.5))
