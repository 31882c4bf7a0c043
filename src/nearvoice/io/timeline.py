"""Maps decoded audio frames onto a container's timeline, and accounts for the gaps."""

TIMESTAMP_RESOLUTION_S = 0.003  # Matroska's timestamps are whole milliseconds
# The shortest gap that is filled with silence. A shorter one is jitter in the timestamps.
MIN_GAP_AFTER_DAMAGE_S = 0.015
MIN_GAP_IN_VIDEO_S = 0.1
MIN_GAP_IN_AUDIO_S = 0.5
MAX_GAP_S = 600  # a longer one is a jump of the clock, and is not filled
DAMAGE_HORIZON_S = 10  # Ogg shows a gap in the timestamps only a page after the damage
# Streams that were cut without re-encoding begin and end with a few undecodable packets.
EDGE_TOLERANCE_S = 0.2


class Timeline:
    """The position of decoded audio on its container's clock.

    Parameters
    ----------
    has_video : bool
        Whether the audio must stay in sync with a picture.
    start_s : float or None
        The container time of the first sample. If None, that of the first frame.
    allows_gaps : bool
        Whether recorders leave gaps in this format, for example while a microphone is muted. If
        so, a gap counts as missing audio only where the file also shows damage.

    Attributes
    ----------
    position_s : float
        The duration of the decoded audio and inserted silence so far.
    offsets_s : list of (float, float)
        For a video, each position from which the container time is ahead by a new offset.
    missing_s : float
        The duration that was lost to damage or truncation.
    undamaged_gaps_s : float
        The duration of the other gaps.
    """

    def __init__(self, has_video: bool, start_s: float | None, allows_gaps: bool) -> None:
        self.position_s = 0.0
        self.offsets_s = [(0.0, start_s or 0.0)] if has_video else []
        self.missing_s = 0.0
        self.undamaged_gaps_s = 0.0
        self._has_video = has_video
        self._allows_gaps = allows_gaps
        self._offset_s = start_s
        self._damage_expiry_s = -1.0
        self._undecodable_s = 0.0  # since the last decoded frame

    @property
    def is_near_damage(self) -> bool:
        """Whether damage was recorded within the last `DAMAGE_HORIZON_S`."""
        return self.position_s <= self._damage_expiry_s

    def mark_damage(self, undecodable_s: float = 0.0) -> None:
        """Record damage at the current position, which spans at least `undecodable_s`."""
        self._damage_expiry_s = self.position_s + DAMAGE_HORIZON_S
        self._undecodable_s += undecodable_s

    def advance(self, time_s: float | None, duration_s: float) -> float:
        """Append a frame, and return the duration of the silence to insert before it.

        `time_s` is the frame's container time, or None if the format has no timestamps.
        """
        if time_s is None:
            gap_s = self._undecodable_s
        else:
            if self._offset_s is None:
                self._offset_s = time_s - self.position_s - self._undecodable_s
            gap_s = time_s - self.position_s - self._offset_s
        silence_s = self._account_for_gap(gap_s)
        if time_s is not None and abs(gap_s - silence_s) > TIMESTAMP_RESOLUTION_S:
            self._offset_s = time_s - self.position_s - silence_s
            if self._has_video:
                self.offsets_s.append((self.position_s, self._offset_s))
        self.position_s += silence_s + duration_s
        self._undecodable_s = 0.0
        return silence_s

    def end_stream(self, shortfall_s: float) -> None:
        """Record the end of a stream, `shortfall_s` before the end that its header declares."""
        lost_s = max(shortfall_s, self._undecodable_s)
        if lost_s > EDGE_TOLERANCE_S:
            self.missing_s += lost_s
        self._undecodable_s = 0.0
        self._offset_s = None  # the next link of a chained file has its own clock

    def _account_for_gap(self, gap_s: float) -> float:
        """Classify a gap, and return the duration of the silence that fills it."""
        is_leading = self.position_s < EDGE_TOLERANCE_S
        min_loss_s = EDGE_TOLERANCE_S if is_leading else MIN_GAP_AFTER_DAMAGE_S
        if (self.is_near_damage and gap_s > min_loss_s) or (
            not (self._allows_gaps or is_leading) and MIN_GAP_IN_AUDIO_S < gap_s < MAX_GAP_S
        ):
            self.missing_s += gap_s
            return gap_s if gap_s < MAX_GAP_S else 0.0
        min_gap_s = MIN_GAP_IN_VIDEO_S if self._has_video else MIN_GAP_IN_AUDIO_S
        if not min_gap_s < gap_s < MAX_GAP_S:
            return 0.0
        if not is_leading:
            self.undamaged_gaps_s += gap_s
        return gap_s
