"""Limits and levels that the engine shares with code that does not import NumPy."""

MAX_SAMPLE = 128  # float input may exceed full scale, and is clipped here (+42 dBFS)
AUDIOGRAM_POINTS = 32  # per ear
MAX_GAIN_DB = 35.0  # of a prescription, in any channel
# The most that a prescription which does not fit under the ceiling attenuates the better ear.
# The aim is 10 dB for any voice, and the estimate of a voice's broadband gain errs by up to 2 dB.
MAX_EAR_ATTENUATION_DB = 8.0
LIVE_CEILING_DBFS = -9.0  # of every sample that goes to headphones
SPEECH_CREST_DB = 16.0  # the peaks of speech need this much room under the ceiling
VOLUME_RANGE_DB = (-60.0, 20.0)
TONE_RANGE_DB = (-10.0, 10.0)  # the gain at 4 kHz relative to 1 kHz; 250 Hz gets the opposite
BALANCE_RANGE_DB = (-20.0, 20.0)  # the gain of the right ear relative to the left
REFERENCE_LEVEL_DBFS = -30.0  # the AGC's target, and the assumed speech level before any speech
# The broadband gain that fits under the ceiling, for speech at the reference level.
LIVE_HEADROOM_DB = LIVE_CEILING_DBFS - SPEECH_CREST_DB - REFERENCE_LEVEL_DBFS
# At this volume, speech at the reference level is as loud as unprocessed speech across a table.
INITIAL_VOLUME_DB = -16.0
