"""From LMS downloads and stray files to one notebook a student."""
