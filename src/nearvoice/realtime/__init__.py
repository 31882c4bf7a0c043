"""Real-time audio: devices, the live session and the route monitor."""
