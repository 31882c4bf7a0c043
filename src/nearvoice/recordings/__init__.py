"""File-level processing: enhancing recordings and videos, and finding the speech in them."""

lazy from ..processing.options import Options
lazy from .batch import BatchReport, enhance_files
lazy from .enhancement import JobResult, JobStatus
lazy from .speech_detection import detect_file

__all__ = ["BatchReport", "JobResult", "JobStatus", "Options", "detect_file", "enhance_files"]
