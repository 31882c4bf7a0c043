"""A listener's data: the audiogram, the profile, and the volume policy that depends on them."""
