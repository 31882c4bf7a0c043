from tests.realtime.fake_portaudio import install_portaudio  # noqa: F401
