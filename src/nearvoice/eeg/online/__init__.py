"""Detection on live streams, over Lab Streaming Layer (LSL)."""
